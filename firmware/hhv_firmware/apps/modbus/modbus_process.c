#include "modbus_process.h"

#include "hhv_analysis.h"
#include "hhv_float.h"
#include "hhv_models.h"
#include "modbus_firing.h"
#include "modbus_settings.h"
#include "modbus_words.h"

typedef uint32_t slot_set;
#define SLOTS_BEFORE(slot) ((UINT32_C(1) << (slot)) - 1u)
#define ALL_SLOTS SLOTS_BEFORE(SLOT_COUNT)
#define MOISTURE_SLOT (UINT32_C(1) << SLOT(HOLDING_MOISTURE))
#define DEMAND_SLOTS (ALL_SLOTS & ~SLOTS_BEFORE(SLOT(HOLDING_HEAT_DEMAND)))
#define FUEL_DETAIL_SLOTS (SLOTS_BEFORE(SLOT(HOLDING_HEAT_DEMAND)) & ~SLOTS_BEFORE(SLOT(HOLDING_MOISTURE)))

typedef char analysis_fits_its_registers[MODBUS_MAX_INPUTS == SLOT(HOLDING_MOISTURE) ? 1 : -1];

/* The slots whose first and whose second register have been written. */
typedef struct {
    slot_set first, second;
} halves;

/* What grows old. Waiting pieces are as old as the first of them. */
enum { ANALYSIS, MOISTURE, PIECES, AGE_COUNT };

static struct {
    uint8_t model, input_count, order, efficiency_kind;
    uint8_t model_id[8];
    /* The holding registers as written. A value counts only once it has been taken into `slots`. */
    uint16_t written[2 * SLOT_COUNT];
    halves waiting;
    float slots[SLOT_COUNT];
    hhv_answer answer;
    firing fired;
    uint16_t counter;
    /* Once the PLC has given a moisture, the analysis's own never stands in for it. */
    bool has_had_moisture;
    uint32_t ages_ms[AGE_COUNT], last_tick_ms;
} process;

static slot_set analysis_slots(void)
{
    return SLOTS_BEFORE(process.input_count);
}

static bool has_model(void)
{
    return process.input_count != 0;
}

static bool has_moisture(void)
{
    return firing_is_given(process.slots[SLOT(HOLDING_MOISTURE)]);
}

static bool has_analysis(void)
{
    return process.answer.status != HHV_NO_RESULT;
}

static void forget(slot_set which)
{
    const uint32_t unknown = in_order(HHV_NAN_BITS, process.order);
    for (uint8_t slot = 0; slot < SLOT_COUNT; slot++, which >>= 1) {
        if (which & 1u) {
            process.slots[slot] = hhv_float_from_bits(HHV_NAN_BITS);
            process.written[2 * slot] = half_at(unknown, 0);
            process.written[2 * slot + 1] = half_at(unknown, 1);
        }
    }
}

/* Returns the slots that this changes. */
static slot_set take(slot_set which)
{
    slot_set changed = 0, bit = 1;
    for (uint8_t slot = 0; slot < SLOT_COUNT; slot++, bit <<= 1) {
        if (which & bit) {
            const uint16_t *pair = &process.written[2 * slot];
            const uint32_t bits = in_order((uint32_t)pair[0] << 16 | pair[1], process.order);
            if (bits != hhv_float_bits(process.slots[slot])) {
                changed |= bit;
            }
            process.slots[slot] = hhv_float_from_bits(bits);
        }
    }
    process.waiting.first &= ~which;
    process.waiting.second &= ~which;
    return changed;
}

void process_begin(void)
{
    memset(&process, 0, sizeof process);
    process.order = (uint8_t)setting(HOLDING_WORD_ORDER);
    if (setting(HOLDING_MODEL) != NO_MODEL) {
        hhv_model model;
        process.model = (uint8_t)setting(HOLDING_MODEL);
        hhv_model_load(process.model, &model);
        process.input_count = model.input_count;
        memcpy(process.model_id, model.id, sizeof model.id);
    }
    process.answer.status = HHV_NO_RESULT;
    forget(ALL_SLOTS);
}

void process_tick(uint32_t now_ms)
{
    /* An age stops at its limit, so that an old result cannot turn fresh when the clock wraps. */
    const uint32_t passed = now_ms - process.last_tick_ms;
    for (uint32_t *age = process.ages_ms; age < process.ages_ms + AGE_COUNT; age++) {
        *age = passed > UINT32_MAX - *age ? UINT32_MAX : *age + passed;
    }
    process.last_tick_ms = now_ms;
}

static void fire(void)
{
    const bool needs_moisture = process.has_had_moisture || setting(HOLDING_MOISTURE_TIMEOUT);
    process.fired =
        firing_compute(process.model, process.answer.value, process.slots, process.efficiency_kind, needs_moisture);
}

void process_follow_settings(void)
{
    if (has_analysis()) {
        fire();
    }
}

static void compute(slot_set taken, uint32_t age_ms)
{
    const slot_set changed = take(taken);
    if (taken & analysis_slots()) {
        /* The moisture and the ash of the last fuel say nothing about this one. */
        if (has_analysis() && (changed & analysis_slots())) {
            forget(FUEL_DETAIL_SLOTS & ~taken);
        }
        hhv_predict(process.model, process.slots, &process.answer);
        process.ages_ms[ANALYSIS] = age_ms;
    }
    if (taken & MOISTURE_SLOT) {
        process.ages_ms[MOISTURE] = age_ms;
        process.has_had_moisture |= has_moisture();
    }
    if (has_analysis()) {
        fire();
        process.counter++;
    }
}

static bool covers(const rtu_write *write, uint16_t address)
{
    return address >= write->first && address < write->first + write->count;
}

static uint16_t word_for(const rtu_write *write, uint16_t address, uint16_t otherwise)
{
    return covers(write, address) ? register_at(write->bytes, (uint16_t)(address - write->first)) : otherwise;
}

/* A write may pass over the registers that the model does not use. One that starts or ends in them is
 * meant for another model. */
static bool is_unused(uint16_t address)
{
    return address >= 2 * process.input_count && address < HOLDING_MOISTURE;
}

static halves halves_of(const rtu_write *write)
{
    halves found = {0, 0};
    for (uint16_t address = write->first; covers(write, address) && address < 2 * SLOT_COUNT; address++) {
        if (!is_unused(address)) {
            *(address & 1u ? &found.second : &found.first) |= UINT32_C(1) << SLOT(address);
        }
    }
    return found;
}

static bool is_waiting(void)
{
    return (process.waiting.first | process.waiting.second) != 0;
}

static bool is_complete(halves set)
{
    const slot_set analysis = set.first & analysis_slots();
    return set.first == set.second && (analysis == 0 || analysis == analysis_slots());
}

rtu_exception process_write(const rtu_write *write)
{
    /* The status says why nothing comes of it. An exception would look like a fault of the PLC's program. */
    if (!has_model()) {
        return RTU_DONE;
    }
    if (is_unused(write->first) || is_unused((uint16_t)(write->first + write->count - 1u))) {
        return RTU_ILLEGAL_ADDRESS;
    }
    const uint16_t kind = word_for(write, HOLDING_EFFICIENCY_KIND, process.efficiency_kind);
    const uint16_t apply = word_for(write, HOLDING_APPLY, 0);
    if (kind > HHV_NET || apply > 1) {
        return RTU_ILLEGAL_VALUE;
    }

    const halves now = halves_of(write);
    halves waiting = {process.waiting.first | now.first, process.waiting.second | now.second};
    /* A piece that comes twice begins a new set, so the end of the last one was lost. */
    const bool repeats = (process.waiting.first & now.first) | (process.waiting.second & now.second);
    if (repeats || !is_waiting()) {
        waiting = now;
        process.ages_ms[PIECES] = 0;
    }
    uint32_t age_ms = 0;
    slot_set taken = now.first & now.second;
    if ((taken & analysis_slots()) == analysis_slots()) {
        waiting = now;
        process.ages_ms[PIECES] = 0;
    } else if (apply) {
        if (!is_complete(waiting)) {
            /* Dropped, so that the pieces cannot complete a later analysis. */
            process.waiting.first = process.waiting.second = 0;
            return RTU_ILLEGAL_VALUE;
        }
        taken = waiting.first;
        age_ms = process.ages_ms[PIECES];
    } else if ((waiting.first | waiting.second) & analysis_slots()) {
        /* The fuel's details wait with the analysis that they belong to. */
        taken &= DEMAND_SLOTS;
    }

    for (uint16_t address = 0; address < 2 * SLOT_COUNT; address++) {
        process.written[address] = word_for(write, address, process.written[address]);
    }
    process.waiting = waiting;
    process.efficiency_kind = (uint8_t)kind;
    if (taken || covers(write, HOLDING_EFFICIENCY_KIND)) {
        compute(taken, age_ms);
    }
    return RTU_DONE;
}

uint16_t process_holding(uint16_t address)
{
    if (address < 2 * SLOT_COUNT) {
        return process.written[address];
    }
    return address == HOLDING_EFFICIENCY_KIND ? process.efficiency_kind : 0;
}

static bool is_stale(uint8_t what, uint16_t timeout_s)
{
    return timeout_s && process.ages_ms[what] >= timeout_s * UINT32_C(1000);
}

static bool is_moisture_stale(void)
{
    const uint16_t own_timeout_s = setting(HOLDING_MOISTURE_TIMEOUT);
    return has_moisture() && is_stale(MOISTURE, own_timeout_s ? own_timeout_s : setting(HOLDING_TIMEOUT));
}

static int8_t result_status(void)
{
    if (!hhv_models_sound()) {
        return HHV_SELF_TEST_FAILED;
    }
    if (!has_model()) {
        return HHV_NO_SUCH_MODEL;
    }
    if (has_analysis() && is_stale(ANALYSIS, setting(HOLDING_TIMEOUT))) {
        return HHV_STALE;
    }
    return process.answer.status;
}

static uint16_t float_half(float value, bool is_valid, uint16_t address)
{
    const uint32_t bits = is_valid && !hhv_is_nan(value) ? hhv_float_bits(value) : HHV_NAN_BITS;
    return half_at(in_order(bits, process.order), address);
}

static uint16_t age_half(uint8_t what, bool is_valid, uint16_t address)
{
    return float_half((float)process.ages_ms[what] / 1000.0f, is_valid, address);
}

uint16_t process_input(uint16_t address)
{
    const int8_t status = result_status();
    const bool is_valid = status >= HHV_OK;
    const int8_t fired_status = is_moisture_stale() ? HHV_STALE : process.fired.status;
    const bool is_fired = is_valid && fired_status != HHV_STALE;
    switch (address) {
    case INPUT_STATUS: return status_word(status);
    case INPUT_BASIS: return has_model() ? hhv_model_basis(process.model) : 0;
    case INPUT_FEED_STATUS: return status_word(is_valid && fired_status ? fired_status : status);
    case INPUT_COUNTER: return process.counter;
    case INPUT_ANALYSIS_SIZE: return process.input_count;
    case INPUT_WAITING: return is_waiting();
    }
    switch (address & ~1u) {
    case INPUT_HHV: return float_half(process.answer.value, is_valid, address);
    case INPUT_LOW: return float_half(process.answer.low, is_valid, address);
    case INPUT_HIGH: return float_half(process.answer.high, is_valid, address);
    case INPUT_GROSS_AS_FIRED: return float_half(process.fired.gross, is_fired, address);
    case INPUT_NET_AS_FIRED: return float_half(process.fired.net, is_fired, address);
    case INPUT_FEED_RATE: return float_half(process.fired.feed_rate, is_fired, address);
    case INPUT_AGE: return age_half(ANALYSIS, has_analysis(), address);
    case INPUT_MOISTURE_AGE: return age_half(MOISTURE, has_moisture(), address);
    case INPUT_TEST_FLOAT: return float_half(MAP_TEST_FLOAT, true, address);
    }
    return register_at(process.model_id, (uint16_t)(address - INPUT_MODEL_ID));
}

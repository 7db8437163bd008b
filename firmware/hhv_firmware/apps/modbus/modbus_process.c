#include "modbus_process.h"

#include "hhv_analysis.h"
#include "hhv_float.h"
#include "hhv_hal.h"
#include "hhv_models.h"
#include "modbus_firing.h"
#include "modbus_settings.h"
#include "modbus_words.h"

typedef uint32_t slot_set;
#define SLOTS_BEFORE(slot) ((UINT32_C(1) << (slot)) - 1u)
#define ALL_SLOTS SLOTS_BEFORE(SLOT_COUNT)
#define DEMAND_SLOTS (ALL_SLOTS & ~SLOTS_BEFORE(SLOT(HOLDING_HEAT_DEMAND)))
#define FUEL_DETAIL_SLOTS (SLOTS_BEFORE(SLOT(HOLDING_HEAT_DEMAND)) & ~SLOTS_BEFORE(SLOT(HOLDING_MOISTURE)))

typedef char analysis_fits_its_registers[MODBUS_MAX_INPUTS == SLOT(HOLDING_MOISTURE) ? 1 : -1];

/* The slots whose first and whose second register have been written. */
typedef struct {
    slot_set first, second;
} halves;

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
    uint32_t age_ms, last_tick_ms;
} process;

static slot_set analysis_slots(void)
{
    return SLOTS_BEFORE(process.input_count);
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
    hhv_model model;
    memset(&process, 0, sizeof process);
    process.model = (uint8_t)setting(HOLDING_MODEL);
    process.order = (uint8_t)setting(HOLDING_WORD_ORDER);
    hhv_model_load(process.model, &model);
    process.input_count = model.input_count;
    memcpy(process.model_id, model.id, sizeof model.id);
    process.answer.status = HHV_NO_RESULT;
    forget(ALL_SLOTS);
}

void process_tick(uint32_t now_ms)
{
    /* The age stops at its limit, so that an old result cannot turn fresh when the clock wraps. */
    const uint32_t passed = now_ms - process.last_tick_ms;
    process.age_ms = passed > UINT32_MAX - process.age_ms ? UINT32_MAX : process.age_ms + passed;
    process.last_tick_ms = now_ms;
}

static void compute(slot_set taken)
{
    const slot_set changed = take(taken);
    if (taken & analysis_slots()) {
        /* The moisture and the ash of the last fuel say nothing about this one. */
        if (has_analysis() && (changed & analysis_slots())) {
            forget(FUEL_DETAIL_SLOTS & ~taken);
        }
        hhv_predict(process.model, process.slots, &process.answer);
        process.age_ms = 0;
        process.last_tick_ms = hhv_hal_millis();
    }
    if (has_analysis()) {
        process.fired =
            firing_compute(process.model, process.answer.value, process.slots, process.efficiency_kind);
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

static bool is_complete(halves set)
{
    const slot_set analysis = set.first & analysis_slots();
    return set.first == set.second && (analysis == 0 || analysis == analysis_slots());
}

rtu_exception process_write(const rtu_write *write)
{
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
    if ((process.waiting.first & now.first) | (process.waiting.second & now.second)) {
        waiting = now;
    }
    slot_set taken = now.first & now.second;
    if ((taken & analysis_slots()) == analysis_slots()) {
        waiting = now;
    } else if (apply) {
        if (!is_complete(waiting)) {
            /* Dropped, so that the pieces cannot complete a later analysis. */
            process.waiting.first = process.waiting.second = 0;
            return RTU_ILLEGAL_VALUE;
        }
        taken = waiting.first;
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
        compute(taken);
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

static int8_t result_status(void)
{
    const uint32_t timeout_ms = setting(HOLDING_TIMEOUT) * UINT32_C(1000);
    if (!hhv_models_sound()) {
        return HHV_SELF_TEST_FAILED;
    }
    if (has_analysis() && timeout_ms && process.age_ms >= timeout_ms) {
        return HHV_STALE;
    }
    return process.answer.status;
}

static uint16_t float_half(float value, bool is_valid, uint16_t address)
{
    const uint32_t bits = is_valid && !hhv_is_nan(value) ? hhv_float_bits(value) : HHV_NAN_BITS;
    return half_at(in_order(bits, process.order), address);
}

uint16_t process_input(uint16_t address)
{
    const int8_t status = result_status();
    const bool is_valid = status >= HHV_OK;
    switch (address) {
    case INPUT_STATUS: return status_word(status);
    case INPUT_BASIS: return hhv_model_basis(process.model);
    case INPUT_FEED_STATUS:
        return status_word(is_valid && process.fired.status ? process.fired.status : status);
    case INPUT_COUNTER: return process.counter;
    case INPUT_ANALYSIS_SIZE: return process.input_count;
    case INPUT_WAITING: return (process.waiting.first | process.waiting.second) != 0;
    }
    switch (address & ~1u) {
    case INPUT_HHV: return float_half(process.answer.value, is_valid, address);
    case INPUT_LOW: return float_half(process.answer.low, is_valid, address);
    case INPUT_HIGH: return float_half(process.answer.high, is_valid, address);
    case INPUT_GROSS_AS_FIRED: return float_half(process.fired.gross, is_valid, address);
    case INPUT_NET_AS_FIRED: return float_half(process.fired.net, is_valid, address);
    case INPUT_FEED_RATE: return float_half(process.fired.feed_rate, is_valid, address);
    case INPUT_AGE: return float_half((float)process.age_ms / 1000.0f, has_analysis(), address);
    case INPUT_TEST_FLOAT: return float_half(MAP_TEST_FLOAT, true, address);
    }
    return register_at(process.model_id, (uint16_t)(address - INPUT_MODEL_ID));
}

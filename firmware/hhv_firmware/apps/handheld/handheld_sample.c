#include "handheld_sample.h"

#include "hhv_basis.h"
#include "hhv_float.h"

#define HYDROGEN_IN_WATER 0.1119f
#define OXYGEN_IN_WATER 0.8881f
/* As on the host: room for chlorine, for carbonates counted twice and for oxygen that was measured directly. */
#define MAX_SUM 105.0f

typedef struct {
    float parts[QUANTITY_COUNT]; /* wt%, or NaN; hydrogen and oxygen are without the moisture */
    float moisture;              /* on the reading's basis */
    float sum;                   /* of what was typed of the ultimate or the proximate analysis: the larger */
    hhv_ballast ballast;
} analysis;

float entry_value(handheld_entry entry)
{
    if (entry == NO_ENTRY) {
        return hhv_float_from_bits(HHV_NAN_BITS);
    }
    uint16_t divisor = 1;
    for (uint8_t decimals = ENTRY_DECIMALS(entry); decimals; decimals--) {
        divisor = (uint16_t)(divisor * 10u);
    }
    /* Both numbers are exact, so the quotient is the float that the same text gave in training. */
    return (float)ENTRY_DIGITS(entry) / (float)divisor;
}

float from_thousandths(int16_t thousandths)
{
    return (float)thousandths / 1000.0f;
}

int16_t to_thousandths(float value)
{
    const uint32_t bits = hhv_float_bits(value);
    /* Without their signs, floats are ordered as their bits are, and NaN comes last. */
    if ((bits & ~HHV_SIGN_BIT) >= hhv_float_bits(32.0f)) {
        return INT16_MAX;
    }
    return (int16_t)(value * 1000.0f + (bits & HHV_SIGN_BIT ? -0.5f : 0.5f));
}

bool sample_is_wet(void)
{
    return settings.wet && settings.basis <= HHV_BASIS_AD;
}

static float factor(const analysis *sample, uint8_t from, uint8_t to)
{
    return hhv_basis_factor((hhv_basis)from, (hhv_basis)to, &sample->ballast);
}

/* A dry ash-free analysis has no ash of its own, so its ash is that of the dry fuel. */
static uint8_t basis_of_ash(uint8_t basis)
{
    return basis == HHV_BASIS_DAF ? HHV_BASIS_DRY : basis;
}

static float add_known(float sum, const analysis *sample, uint8_t first, uint8_t last)
{
    for (uint8_t quantity = first; quantity <= last; quantity++) {
        if (!hhv_is_nan(sample->parts[quantity])) {
            sum += sample->parts[quantity];
        }
    }
    return sum;
}

static void unpack(const handheld_reading *reading, analysis *sample)
{
    const uint8_t basis = READING_BASIS(reading);
    float *const parts = sample->parts;
    for (uint8_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        parts[quantity] = entry_value(reading->entries[quantity]);
    }
    sample->ballast.moisture_ar = parts[MOISTURE_AR];
    sample->ballast.moisture_ad = parts[MOISTURE_AD];
    sample->ballast.ash_dry = parts[ASH] * factor(sample, basis_of_ash(basis), HHV_BASIS_DRY);
    sample->moisture = basis > HHV_BASIS_AD ? 0.0f : parts[basis == HHV_BASIS_AR ? MOISTURE_AR : MOISTURE_AD];
    if (reading->flags & FLAG_WET) {
        parts[HYDROGEN] -= HYDROGEN_IN_WATER * sample->moisture;
        parts[OXYGEN] -= OXYGEN_IN_WATER * sample->moisture;
    }

    const bool ash_free = basis == HHV_BASIS_DAF;
    const float inert = ash_free ? 0.0f : add_known(sample->moisture, sample, ASH, ASH);
    const float ultimate = add_known(inert, sample, CARBON, SULFUR);
    const float proximate = add_known(inert, sample, VOLATILES, FIXED_CARBON);
    sample->sum = ultimate > proximate ? ultimate : proximate;

    /* By difference. A model that reads either has had all the rest typed. The net value can do without
     * the nitrogen, which it adds back, and without the sulfur, which moves it by under 1 kJ/kg per wt%. */
    const handheld_entry *const typed = reading->entries;
    if (typed[OXYGEN] == NO_ENTRY && typed[CARBON] != NO_ENTRY && (ash_free || typed[ASH] != NO_ENTRY)) {
        parts[OXYGEN] = 100.0f - ultimate;
    }
    if (typed[FIXED_CARBON] == NO_ENTRY) {
        parts[FIXED_CARBON] = 100.0f - proximate;
    }
}

static float model_input(const analysis *sample, uint8_t quantity, uint8_t from, uint8_t to)
{
    if (quantity == ASH) {
        from = basis_of_ash(from);
        to = basis_of_ash(to);
    } else if (quantity >= MOISTURE_AD) {
        from = to;
    }
    return sample->parts[quantity] * factor(sample, from, to);
}

bool sample_measure(handheld_reading *reading, handheld_refusal *refusal)
{
    const handheld_model *const model = &handheld_models[settings.model];
    const uint8_t basis = settings.basis;
    const uint8_t model_basis = hhv_flash_byte(&model->basis);
    reading->flags = FLAGS(basis, model_basis);
    if (sample_is_wet()) {
        reading->flags |= FLAG_WET;
    }

    analysis sample;
    unpack(reading, &sample);
    refusal->quantity = QUANTITY_COUNT;
    refusal->sum = sample.sum;
    if (sample.sum > MAX_SUM) {
        return false;
    }
    /* Less hydrogen or oxygen than the moisture alone holds. */
    for (uint8_t quantity = HYDROGEN; quantity <= OXYGEN; quantity++) {
        if (reading->entries[quantity] != NO_ENTRY && sample.parts[quantity] < 0.0f) {
            refusal->quantity = quantity;
            return false;
        }
    }

    float x[HHV_MAX_INPUTS];
    for (uint8_t index = hhv_flash_byte(&model->input_count); index--;) {
        handheld_input input;
        hhv_flash_copy(&input, &model->inputs[index], sizeof input);
        x[index] = model_input(&sample, input.quantity, basis, model_basis);
        if (x[index] < input.lowest || x[index] > input.highest) {
            refusal->quantity = input.quantity;
        }
    }
    hhv_answer answer;
    hhv_predict(settings.model, x, &answer);
    const float back = factor(&sample, model_basis, basis);
    if (answer.status < HHV_OK || hhv_is_nan(back)) {
        return false;
    }

    if (answer.status != HHV_OK) {
        reading->flags |= FLAG_OUTSIDE_TRAINING;
    }
    reading->offset = settings.offsets[settings.model];
    reading->hhv = (answer.value + from_thousandths(reading->offset)) * back;
    const float half_width = (answer.high - answer.value) * back;
    reading->half_width = hhv_is_nan(half_width) ? 0u : (uint16_t)to_thousandths(half_width);
    hhv_flash_copy(reading->model_id, hhv_registry[settings.model].id, sizeof reading->model_id);
    return true;
}

void sample_value(const handheld_reading *reading, uint8_t which, handheld_value *result)
{
    analysis sample;
    unpack(reading, &sample);
    float scale = 1.0f;
    if (which >= GROSS_AR) {
        scale = factor(&sample, READING_BASIS(reading), HHV_BASIS_AR);
        sample.moisture = sample.ballast.moisture_ar;
    }
    result->value = reading->hhv * scale;
    result->half_width = from_thousandths((int16_t)reading->half_width) * scale;
    if (which == NET || which == NET_AR) {
        const float oxygen_and_nitrogen = add_known(sample.parts[OXYGEN], &sample, NITROGEN, NITROGEN);
        result->value =
            hhv_net_value(result->value, sample.parts[HYDROGEN] * scale, oxygen_and_nitrogen * scale, sample.moisture);
    }
}

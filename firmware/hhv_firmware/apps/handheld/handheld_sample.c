#include "handheld_sample.h"

#include "hhv_float.h"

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

/* Returns the sum of what was typed of the ultimate or the proximate analysis: the larger. */
static float unpack(const handheld_reading *reading, hhv_analysis *sample)
{
    const handheld_entry *const typed = reading->entries;
    float *const parts = sample->parts;
    sample->basis = READING_BASIS(reading);
    for (uint8_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        parts[quantity] = entry_value(typed[quantity]);
    }
    if (reading->flags & FLAG_WET) {
        const float moisture = hhv_analysis_moisture(sample, sample->basis);
        parts[QUANTITY_H] -= HYDROGEN_IN_WATER * moisture;
        parts[QUANTITY_O] -= OXYGEN_IN_WATER * moisture;
    }

    /* By difference. A model that reads either has had all the rest typed. The net value can do without
     * the nitrogen, which it adds back, and without the sulfur, which moves it by under 1 kJ/kg per wt%. */
    const float ultimate = hhv_analysis_sum(sample, QUANTITY_C, QUANTITY_S);
    const float proximate = hhv_analysis_sum(sample, QUANTITY_VM, QUANTITY_FC);
    const bool ash_is_known = sample->basis == HHV_BASIS_DAF || typed[QUANTITY_ASH] != NO_ENTRY;
    if (typed[QUANTITY_O] == NO_ENTRY && typed[QUANTITY_C] != NO_ENTRY && ash_is_known) {
        parts[QUANTITY_O] = 100.0f - ultimate;
    }
    if (typed[QUANTITY_FC] == NO_ENTRY) {
        parts[QUANTITY_FC] = 100.0f - proximate;
    }
    return ultimate > proximate ? ultimate : proximate;
}

bool sample_measure(handheld_reading *reading, handheld_refusal *refusal)
{
    const handheld_model *const model = &handheld_models[settings.model];
    const uint8_t basis = settings.basis;
    const uint8_t model_basis = hhv_model_basis(settings.model);
    reading->flags = FLAGS(basis, model_basis);
    if (sample_is_wet()) {
        reading->flags |= FLAG_WET;
    }

    hhv_analysis sample;
    refusal->quantity = QUANTITY_COUNT;
    refusal->sum = unpack(reading, &sample);
    if (refusal->sum > MAX_ANALYSIS_SUM) {
        return false;
    }
    /* Less hydrogen or oxygen than the moisture alone holds. */
    for (uint8_t quantity = QUANTITY_H; quantity <= QUANTITY_O; quantity++) {
        if (reading->entries[quantity] != NO_ENTRY && sample.parts[quantity] < 0.0f) {
            refusal->quantity = quantity;
            return false;
        }
    }

    float x[HHV_MAX_INPUTS];
    for (uint8_t index = hhv_flash_byte(&model->input_count); index--;) {
        handheld_input input;
        hhv_flash_copy(&input, &model->inputs[index], sizeof input);
        const uint8_t quantity = hhv_input_quantity(settings.model, index);
        x[index] = hhv_analysis_part(&sample, quantity, model_basis);
        if (x[index] < input.lowest || x[index] > input.highest) {
            refusal->quantity = quantity;
        }
    }
    hhv_answer answer;
    hhv_predict(settings.model, x, &answer);
    const float back = hhv_analysis_factor(&sample, model_basis, basis);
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
    hhv_analysis sample;
    unpack(reading, &sample);
    const uint8_t basis = which >= GROSS_AR ? (uint8_t)HHV_BASIS_AR : sample.basis;
    hhv_fuel fuel;
    const float scale = hhv_analysis_fuel(&sample, reading->hhv, basis, &fuel);
    result->half_width = from_thousandths((int16_t)reading->half_width) * scale;
    result->value = fuel.gross;
    if (which == NET || which == NET_AR) {
        result->value = hhv_net_value(fuel.gross, fuel.hydrogen, fuel.oxygen, fuel.moisture);
    }
}

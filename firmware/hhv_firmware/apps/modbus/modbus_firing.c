#include "modbus_firing.h"

#include <math.h> /* NAN alone */

#include "hhv_analysis.h"
#include "hhv_float.h"
#include "hhv_models.h"

/* Less than these is far likelier a slip between fractions and per cent than a real fuel or boiler. */
#define MIN_MOISTURE 1.0f
#define MIN_HYDROGEN 0.2f /* coke has more, and no fraction does */
#define MIN_EFFICIENCY 0.1f

/* Beyond these a sensor has failed, or a register holds something else. The feed rate grows without limit as
 * the heating value nears zero, and a fuel with less than MIN_HEAT does not keep a fire going. */
#define MAX_MOISTURE 70.0f
#define MAX_HYDROGEN 15.0f
#define MIN_HEAT 2.5f      /* MJ/kg as fired */
#define MAX_DEMAND 1.0e7f /* kW */

bool firing_is_given(float value)
{
    return !hhv_is_nan(value) && value != 0.0f;
}

static float percent(float value)
{
    return value > 0.0f && value < 100.0f ? value : NAN;
}

#define HAS(quantity) ((inputs >> (quantity) & 1u) != 0)

/* The model's own inputs, and from the registers what it lacks. */
static void gather(uint8_t model, const float *slots, bool needs_moisture, hhv_analysis *sample)
{
    float *const parts = sample->parts;
    sample->basis = hhv_model_basis(model);
    for (uint8_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        parts[quantity] = NAN;
    }
    parts[QUANTITY_MOISTURE_AD] = percent(slots[SLOT(HOLDING_AIR_DRIED_MOISTURE)]);
    uint16_t inputs = 0;
    for (uint8_t input = 0; input < HHV_MAX_INPUTS; input++) {
        const uint8_t quantity = hhv_input_quantity(model, input);
        if (quantity < QUANTITY_COUNT) {
            parts[quantity] = slots[input];
            inputs = (uint16_t)(inputs | 1u << quantity);
        }
    }

    /* The sample has a moisture of its own, which the fuel need not have when it is fired. */
    const bool has_own_moisture = sample->basis == HHV_BASIS_AR && HAS(QUANTITY_MOISTURE_AR);
    if (has_own_moisture) {
        parts[QUANTITY_MOISTURE_AD] = parts[QUANTITY_MOISTURE_AR];
        sample->basis = HHV_BASIS_AD;
    }
    const bool uses_own = has_own_moisture && !needs_moisture;
    parts[QUANTITY_MOISTURE_AR] = percent(uses_own ? parts[QUANTITY_MOISTURE_AR] : slots[SLOT(HOLDING_MOISTURE)]);

    /* The other registers are on the dry basis. */
    if (!HAS(QUANTITY_ASH) || sample->basis == HHV_BASIS_DAF) {
        parts[QUANTITY_ASH] = percent(slots[SLOT(HOLDING_ASH)]) *
                              hhv_analysis_factor(sample, HHV_BASIS_DRY, hhv_basis_of_ash(sample->basis));
    }
    const float from_dry = hhv_analysis_factor(sample, HHV_BASIS_DRY, sample->basis);
    if (!HAS(QUANTITY_H)) {
        parts[QUANTITY_H] = percent(slots[SLOT(HOLDING_HYDROGEN)]) * from_dry;
    }
    if (!HAS(QUANTITY_O) && !HAS(QUANTITY_C)) {
        parts[QUANTITY_N] = NAN;
        parts[QUANTITY_O] = percent(slots[SLOT(HOLDING_OXYGEN_AND_NITROGEN)]) * from_dry;
    } else if (hhv_is_nan(parts[QUANTITY_O]) && !hhv_is_nan(parts[QUANTITY_C])) {
        /* Oxygen and nitrogen together, by difference. Each wt% of them counts for only 0.0008 MJ/kg. */
        parts[QUANTITY_N] = NAN;
        const float rest = 100.0f - hhv_analysis_sum(sample, QUANTITY_C, QUANTITY_S);
        parts[QUANTITY_O] = rest < 0.0f ? 0.0f : rest;
    }
}

static bool any_impossible(const float *slots)
{
    for (uint8_t slot = SLOT(HOLDING_MOISTURE); slot < SLOT(HOLDING_HEAT_DEMAND); slot++) {
        if (firing_is_given(slots[slot]) && hhv_is_nan(percent(slots[slot]))) {
            return true;
        }
    }
    const float hydrogen = slots[SLOT(HOLDING_HYDROGEN)];
    return (firing_is_given(hydrogen) && hydrogen < MIN_HYDROGEN) || hydrogen > MAX_HYDROGEN ||
           slots[SLOT(HOLDING_AIR_DRIED_MOISTURE)] > MAX_MOISTURE;
}

firing firing_compute(uint8_t model, float hhv, const float slots[SLOT_COUNT], uint8_t efficiency_kind,
                      bool needs_moisture)
{
    firing result = {NAN, NAN, NAN, HHV_OUT_OF_RANGE};
    hhv_analysis sample;
    gather(model, slots, needs_moisture, &sample);
    /* A gauge may feed the model's own inputs, so they meet the same limits as the registers. */
    const float moisture = sample.parts[QUANTITY_MOISTURE_AR];
    if (any_impossible(slots) || moisture < MIN_MOISTURE || moisture > MAX_MOISTURE) {
        return result;
    }
    if (sample.parts[QUANTITY_ASH] == 0.0f) {
        result.status = HHV_MISSING_INPUT;
        return result;
    }
    hhv_fuel fuel = {0};
    hhv_analysis_fuel(&sample, hhv, HHV_BASIS_AR, &fuel);
    const hhv_heat_kind kind = (hhv_heat_kind)efficiency_kind;
    const float demand = slots[SLOT(HOLDING_HEAT_DEMAND)], efficiency = slots[SLOT(HOLDING_EFFICIENCY)];
    result.gross = fuel.gross;
    result.net = hhv_heating_value(&fuel, HHV_NET);
    const bool hardly_burns = result.gross < MIN_HEAT || result.net < MIN_HEAT;
    if (!hardly_burns && efficiency >= MIN_EFFICIENCY && demand <= MAX_DEMAND) {
        result.feed_rate = hhv_feed_rate(&fuel, demand, efficiency, kind);
    }
    if (!hhv_is_nan(result.feed_rate)) {
        result.status = HHV_OK;
    } else if (hhv_is_nan(hhv_heating_value(&fuel, kind)) || hhv_is_nan(demand) || !firing_is_given(efficiency)) {
        result.status = HHV_MISSING_INPUT;
    }
    return result;
}

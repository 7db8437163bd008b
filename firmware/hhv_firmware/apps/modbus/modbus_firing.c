#include "modbus_firing.h"

#include <math.h> /* NAN alone */

#include "hhv_combustion.h"
#include "hhv_float.h"
#include "hhv_models.h"
#include "modbus_fuels.h" /* generated: MODBUS_FUELS, a row for each model */

#define ABSENT (-1)
/* Less than these is far likelier a slip between fractions and per cent than a real fuel or boiler. */
#define MIN_MOISTURE 1.0f
#define MIN_EFFICIENCY 0.1f

/* Where a model has each quantity among its inputs. */
typedef struct {
    uint8_t basis;
    int8_t carbon, hydrogen, nitrogen, oxygen, sulfur, ash, moisture;
} fuel_inputs;

static const fuel_inputs fuels[HHV_MODEL_COUNT] HHV_FLASH = {MODBUS_FUELS};

uint8_t firing_basis(uint8_t model)
{
    return hhv_flash_byte(&fuels[model].basis);
}

static float analysed(const float *slots, int8_t index)
{
    return index == ABSENT ? NAN : slots[index];
}

/* Zero is what an unused PLC variable or a dead sensor holds, and no real fuel has none of these. */
static bool is_given(float value)
{
    return !hhv_is_nan(value) && value != 0.0f;
}

static float percent(float value)
{
    return value > 0.0f && value < 100.0f ? value : NAN;
}

static float or_zero(float value)
{
    return hhv_is_nan(value) ? 0.0f : value;
}

/* For the net value, in which each wt% of these counts for only 0.0008 MJ/kg. */
static float oxygen_and_nitrogen(const hhv_fuel *fuel)
{
    if (!hhv_is_nan(fuel->oxygen)) {
        return fuel->oxygen + or_zero(fuel->nitrogen);
    }
    const float rest = 100.0f - fuel->carbon - fuel->hydrogen - fuel->moisture - or_zero(fuel->sulfur) -
                       or_zero(fuel->ash);
    return rest < 0.0f ? 0.0f : rest;
}

static hhv_fuel as_fired(uint8_t model, float hhv, const float *slots)
{
    fuel_inputs at;
    hhv_flash_copy(&at, &fuels[model], sizeof at);
    const hhv_fuel fuel = {analysed(slots, at.carbon),   analysed(slots, at.hydrogen),
                           analysed(slots, at.nitrogen), analysed(slots, at.oxygen),
                           analysed(slots, at.sulfur),   analysed(slots, at.ash),
                           analysed(slots, at.moisture), hhv};
    hhv_ballast ballast = {percent(slots[SLOT(HOLDING_MOISTURE)]),
                           percent(slots[SLOT(HOLDING_AIR_DRIED_MOISTURE)]),
                           percent(slots[SLOT(HOLDING_ASH)])};
    hhv_basis basis = (hhv_basis)at.basis;
    if (at.moisture != ABSENT && (basis == HHV_BASIS_AR || basis == HHV_BASIS_AD)) {
        if (basis == HHV_BASIS_AR && !is_given(slots[SLOT(HOLDING_MOISTURE)])) {
            ballast.moisture_ar = fuel.moisture;
        }
        /* The sample has a moisture of its own, which the fuel need not have when it is fired. */
        ballast.moisture_ad = fuel.moisture;
        basis = HHV_BASIS_AD;
    }
    if (at.ash != ABSENT && basis != HHV_BASIS_DAF) {
        ballast.ash_dry = fuel.ash * hhv_basis_factor(basis, HHV_BASIS_DRY, &ballast);
    }

    hhv_fuel fired = hhv_as_fired(&fuel, basis, &ballast);
    const float from_dry = hhv_basis_factor(HHV_BASIS_DRY, HHV_BASIS_AR, &ballast);
    if (at.hydrogen == ABSENT) {
        fired.hydrogen = percent(slots[SLOT(HOLDING_HYDROGEN)]) * from_dry;
    }
    fired.oxygen = at.oxygen == ABSENT && at.carbon == ABSENT
                       ? percent(slots[SLOT(HOLDING_OXYGEN_AND_NITROGEN)]) * from_dry
                       : oxygen_and_nitrogen(&fired);
    fired.nitrogen = 0.0f;
    return fired;
}

static bool any_impossible(const float *slots)
{
    for (uint8_t slot = SLOT(HOLDING_MOISTURE); slot < SLOT(HOLDING_HEAT_DEMAND); slot++) {
        if (is_given(slots[slot]) && hhv_is_nan(percent(slots[slot]))) {
            return true;
        }
    }
    const float moisture = slots[SLOT(HOLDING_MOISTURE)];
    return is_given(moisture) && moisture < MIN_MOISTURE;
}

firing firing_compute(uint8_t model, float hhv, const float slots[SLOT_COUNT], uint8_t efficiency_kind)
{
    firing result = {NAN, NAN, NAN, HHV_OUT_OF_RANGE};
    if (any_impossible(slots)) {
        return result;
    }
    const hhv_fuel fuel = as_fired(model, hhv, slots);
    const hhv_heat_kind kind = (hhv_heat_kind)efficiency_kind;
    const float demand = slots[SLOT(HOLDING_HEAT_DEMAND)], efficiency = slots[SLOT(HOLDING_EFFICIENCY)];
    result.gross = fuel.gross;
    result.net = hhv_heating_value(&fuel, HHV_NET);
    result.feed_rate = efficiency >= MIN_EFFICIENCY ? hhv_feed_rate(&fuel, demand, efficiency, kind) : NAN;
    if (!hhv_is_nan(result.feed_rate)) {
        result.status = HHV_OK;
    } else if (hhv_is_nan(hhv_heating_value(&fuel, kind)) || hhv_is_nan(demand) || !is_given(efficiency)) {
        result.status = HHV_MISSING_INPUT;
    }
    return result;
}

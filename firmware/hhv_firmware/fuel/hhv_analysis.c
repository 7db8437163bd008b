#include "hhv_analysis.h"

#include "hhv_float.h"
#include "hhv_models.h"

static const struct {
    uint8_t basis;
    uint8_t quantities[HHV_MAX_INPUTS];
} fuel_models[HHV_MODEL_COUNT] HHV_FLASH = {HHV_FUEL_MODELS};

uint8_t hhv_model_basis(uint8_t model)
{
    return hhv_flash_byte(&fuel_models[model].basis);
}

uint8_t hhv_input_quantity(uint8_t model, uint8_t input)
{
    return hhv_flash_byte(&fuel_models[model].quantities[input]);
}

float hhv_analysis_factor(const hhv_analysis *analysis, uint8_t from, uint8_t to)
{
    const float *const parts = analysis->parts;
    hhv_ballast ballast = {parts[QUANTITY_MOISTURE_AR], parts[QUANTITY_MOISTURE_AD], parts[QUANTITY_ASH]};
    /* Only this basis reads the ash, and a division is slow on a small chip. */
    if (from == HHV_BASIS_DAF || to == HHV_BASIS_DAF) {
        ballast.ash_dry *= hhv_basis_factor((hhv_basis)hhv_basis_of_ash(analysis->basis), HHV_BASIS_DRY, &ballast);
    }
    return hhv_basis_factor((hhv_basis)from, (hhv_basis)to, &ballast);
}

float hhv_analysis_part(const hhv_analysis *analysis, uint8_t quantity, uint8_t basis)
{
    uint8_t from = analysis->basis;
    if (quantity == QUANTITY_ASH) {
        from = hhv_basis_of_ash(from);
        basis = hhv_basis_of_ash(basis);
    } else if (quantity >= QUANTITY_MOISTURE_AD) {
        from = basis;
    }
    return analysis->parts[quantity] * hhv_analysis_factor(analysis, from, basis);
}

float hhv_analysis_moisture(const hhv_analysis *analysis, uint8_t basis)
{
    if (basis > HHV_BASIS_AD) {
        return 0.0f;
    }
    return basis == HHV_BASIS_AR ? analysis->parts[QUANTITY_MOISTURE_AR] : analysis->parts[QUANTITY_MOISTURE_AD];
}

static float add_known(float sum, float part)
{
    return hhv_is_nan(part) ? sum : sum + part;
}

float hhv_analysis_sum(const hhv_analysis *analysis, uint8_t first, uint8_t last)
{
    float sum = hhv_analysis_moisture(analysis, analysis->basis);
    if (analysis->basis != HHV_BASIS_DAF) {
        sum = add_known(sum, analysis->parts[QUANTITY_ASH]);
    }
    for (uint8_t quantity = first; quantity <= last; quantity++) {
        sum = add_known(sum, analysis->parts[quantity]);
    }
    return sum;
}

float hhv_analysis_fuel(const hhv_analysis *analysis, float gross, uint8_t basis, hhv_fuel *fuel)
{
    const float scale = hhv_analysis_factor(analysis, analysis->basis, basis);
    fuel->gross = gross * scale;
    fuel->hydrogen = analysis->parts[QUANTITY_H] * scale;
    fuel->oxygen = add_known(analysis->parts[QUANTITY_O], analysis->parts[QUANTITY_N]) * scale;
    fuel->moisture = hhv_analysis_moisture(analysis, basis);
    return scale;
}

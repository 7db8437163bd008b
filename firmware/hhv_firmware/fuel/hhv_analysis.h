/* A fuel's analysis, between a model's inputs and the fuel arithmetic.
 * Unlike its neighbours it needs an image's models, so it is no part of an exported library. */
#ifndef HHV_ANALYSIS_H
#define HHV_ANALYSIS_H

#include <stdint.h>

#include "hhv_combustion.h"
#include "hhv_fuel_models.h" /* generated: the quantities, the limits, and a row for each model */

typedef struct {
    /* wt%, or NaN. Hydrogen and oxygen are without the moisture. Each moisture is on the basis that it names,
     * the ash is on hhv_basis_of_ash, and the rest are on `basis`. */
    float parts[QUANTITY_COUNT];
    uint8_t basis;
} hhv_analysis;

/* HHV_BASIS_NONE for a model that gives no heating value. */
uint8_t hhv_model_basis(uint8_t model);
/* What an input holds: a quantity, or QUANTITY_COUNT for anything else, and beyond the model's last input. */
uint8_t hhv_input_quantity(uint8_t model, uint8_t input);

/* A dry ash-free analysis has no ash of its own, so its ash is that of the dry fuel. */
static inline uint8_t hhv_basis_of_ash(uint8_t basis)
{
    return basis == HHV_BASIS_DAF ? (uint8_t)HHV_BASIS_DRY : basis;
}

/* hhv_basis_factor, with this analysis's moisture and ash. */
float hhv_analysis_factor(const hhv_analysis *analysis, uint8_t from, uint8_t to);
/* What an analysis of the same fuel on `basis` would hold. */
float hhv_analysis_part(const hhv_analysis *analysis, uint8_t quantity, uint8_t basis);
/* Zero on a basis that has none. */
float hhv_analysis_moisture(const hhv_analysis *analysis, uint8_t basis);
/* The moisture and the ash that the basis has, and the known parts from `first` to `last`. */
float hhv_analysis_sum(const hhv_analysis *analysis, uint8_t first, uint8_t last);

/* Sets what a fuel's heating values need, on `basis`: its gross value, hydrogen, moisture and `oxygen`, which
 * here includes the nitrogen. `gross` is on the analysis's own basis. Returns the factor between the two. */
float hhv_analysis_fuel(const hhv_analysis *analysis, float gross, uint8_t basis, hhv_fuel *fuel);

#endif

/* What the meter knows of each model beyond the registry. The rows are generated, in hhv_fuel_models.h. */
#ifndef HANDHELD_MODELS_H
#define HANDHELD_MODELS_H

#include "hhv_analysis.h"
#include "hhv_models.h"

/* Sets of quantities, one bit each. */
typedef struct {
    uint16_t asked;
    uint16_t required;
} handheld_prompts;

typedef struct {
    float lowest; /* accepted, on the model's basis */
    float highest;
} handheld_input;

typedef struct {
    uint8_t input_count;
    handheld_input inputs[HHV_MAX_INPUTS];
    handheld_prompts prompts[BASIS_COUNT]; /* for an analysis on each basis, from HHV_BASIS_AR on */
} handheld_model;

extern const handheld_model handheld_models[HHV_MODEL_COUNT] HHV_FLASH;

#endif

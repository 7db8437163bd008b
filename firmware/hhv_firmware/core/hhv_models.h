/* The models in this image. The generated hhv_registry.c fills the table. */
#ifndef HHV_MODELS_H
#define HHV_MODELS_H

#include <stdbool.h>
#include <stdint.h>

#include "hhv_flash.h"
#include "hhv_registry.h" /* generated: HHV_MODEL_COUNT, HHV_MAX_INPUTS, HHV_BOARD, HHV_PROTOCOL and so on */
#include "hhv_status.h"

typedef struct {
    hhv_text name;
    hhv_text unit;
} hhv_input;

/* Protocol 2 adds several outputs and classes. An image that has neither holds none of its code. */
#if HHV_PROTOCOL >= 2
typedef struct {
    hhv_text name;
    hhv_text unit;
    uint8_t decimals;
} hhv_output;

typedef struct {
    hhv_text name;
    int16_t code; /* what `classify` gives for it */
} hhv_class;
#endif

typedef struct {
    hhv_text name;
    hhv_text unit;
    hhv_text basis;          /* "ar", "ad", "dry" or "daf" for a fuel model; otherwise it may be empty */
    hhv_text recipe;         /* the export options: at most 24 characters */
    const hhv_input *inputs; /* in flash: use hhv_input_load */
    int (*predict)(const float *x, float *value, float *low, float *high);
    int (*self_test)(void);
    uint8_t id[8]; /* in the order of the model id's hex digits */
    uint32_t program_id;
    float max_error;
    bool proven; /* false where max_error was only measured */
    uint8_t input_count;
    uint8_t decimals; /* enough to show a value to within max_error */
#if HHV_PROTOCOL >= 2
    /* A model with several outputs or with classes has these, in flash, and no `predict`. */
    uint8_t output_count;
    uint8_t class_count;
    const hhv_output *outputs;
    const hhv_class *classes;
    int (*predict_outputs)(const float *x, float *values);
    int (*classify)(const float *x, int *code);
#endif
} hhv_model;

typedef struct {
    float value;
    float low; /* NaN, like high, for a model without an interval */
    float high;
    uint32_t microseconds;
    int8_t status;
} hhv_answer;

extern const hhv_model hhv_registry[HHV_MODEL_COUNT] HHV_FLASH;

/* These copy a row out of flash. The indices must be in range. */
void hhv_model_load(uint8_t index, hhv_model *model);
void hhv_input_load(const hhv_model *model, uint8_t index, hhv_input *input);

void hhv_models_self_test(void);
/* False if the image is damaged, or any model has failed its self-test. */
bool hhv_models_sound(void);

/* Gives NaN with HHV_NO_SUCH_MODEL for a bad index, and with HHV_SELF_TEST_FAILED on an unsound device. */
void hhv_predict(uint8_t index, const float *x, hhv_answer *answer);

#if HHV_PROTOCOL >= 2
typedef struct {
    float values[HHV_MAX_OUTPUTS];
    uint32_t microseconds; /* for the values alone */
    int16_t class_code;    /* only where class_status is not negative */
    int8_t class_status;
    int8_t status;
} hhv_outputs_answer;

/* The same for a model whose output_count is not 0. */
void hhv_predict_outputs(const hhv_model *model, const float *x, hhv_outputs_answer *answer);
#endif

#endif

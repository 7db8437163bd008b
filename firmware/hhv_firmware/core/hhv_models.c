#include "hhv_models.h"

#include "hhv_app.h"
#include "hhv_float.h"
#include "hhv_hal.h"

static bool damaged;

void hhv_report_damage(void)
{
    damaged = true;
}

void hhv_model_load(uint8_t index, hhv_model *model)
{
    hhv_flash_copy(model, &hhv_registry[index], sizeof *model);
}

void hhv_input_load(const hhv_model *model, uint8_t index, hhv_input *input)
{
    hhv_flash_copy(input, &model->inputs[index], sizeof *input);
}

void hhv_models_self_test(void)
{
    for (uint8_t index = 0; index < HHV_MODEL_COUNT && !damaged; index++) {
        hhv_model model;
        hhv_model_load(index, &model);
        damaged = model.self_test() != HHV_OK;
    }
}

bool hhv_models_sound(void)
{
    return !damaged;
}

void hhv_predict(uint8_t index, const float *x, hhv_answer *answer)
{
    answer->value = answer->low = answer->high = hhv_float_from_bits(HHV_NAN_BITS);
    answer->microseconds = 0;
    if (index >= HHV_MODEL_COUNT) {
        answer->status = HHV_NO_SUCH_MODEL;
    } else if (damaged) {
        answer->status = HHV_SELF_TEST_FAILED;
    } else {
        hhv_model model;
        hhv_model_load(index, &model);
        uint32_t start = hhv_hal_micros();
        answer->status = (int8_t)model.predict(x, &answer->value, &answer->low, &answer->high);
        answer->microseconds = hhv_hal_micros() - start;
    }
}

#if HHV_PROTOCOL >= 2
void hhv_predict_outputs(const hhv_model *model, const float *x, hhv_outputs_answer *answer)
{
    int code = 0;
    answer->microseconds = 0;
    answer->status = answer->class_status = HHV_SELF_TEST_FAILED;
    for (uint8_t output = 0; output < model->output_count; output++) {
        answer->values[output] = hhv_float_from_bits(HHV_NAN_BITS);
    }
    if (!damaged) {
        uint32_t start = hhv_hal_micros();
        answer->status = (int8_t)model->predict_outputs(x, answer->values);
        answer->microseconds = hhv_hal_micros() - start;
        answer->class_status = model->class_count ? (int8_t)model->classify(x, &code) : answer->status;
    }
    answer->class_code = (int16_t)code;
}
#endif

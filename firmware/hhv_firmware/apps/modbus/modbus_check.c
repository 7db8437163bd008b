#include "modbus_check.h"

#include "hhv_analysis.h"
#include "hhv_float.h"
#include "hhv_models.h"
#include "modbus_words.h"

#define AT(address) ((address) - HOLDING_CHECK_TAG)

/* The host's tag comes back with the answer, so that no row can get another row's answer. */
static uint32_t tag;
static hhv_answer answer;

static uint32_t pair_at(const uint8_t *bytes, uint16_t index)
{
    return (uint32_t)register_at(bytes, index) << 16 | register_at(bytes, (uint16_t)(index + 1u));
}

void check_begin(void)
{
    tag = answer.microseconds = 0;
    answer.value = answer.low = answer.high = hhv_float_from_bits(HHV_NAN_BITS);
    answer.status = HHV_NO_RESULT;
}

rtu_exception check_write(const rtu_write *write)
{
    if (write->count < AT(HOLDING_CHECK_INPUTS)) {
        return RTU_ILLEGAL_VALUE;
    }
    const uint16_t index = register_at(write->bytes, AT(HOLDING_CHECK_MODEL));
    if (index >= HHV_MODEL_COUNT) {
        return RTU_ILLEGAL_VALUE;
    }
    hhv_model model;
    hhv_model_load((uint8_t)index, &model);
    if (write->count != AT(HOLDING_CHECK_INPUTS) + 2 * model.input_count) {
        return RTU_ILLEGAL_VALUE;
    }
    float x[HHV_MAX_INPUTS];
    for (uint8_t i = 0; i < model.input_count; i++) {
        x[i] = hhv_float_from_bits(pair_at(write->bytes, (uint16_t)(AT(HOLDING_CHECK_INPUTS) + 2 * i)));
    }
    hhv_predict((uint8_t)index, x, &answer);
    tag = pair_at(write->bytes, AT(HOLDING_CHECK_TAG));
    return RTU_DONE;
}

uint16_t check_input(uint16_t address)
{
    switch (address & ~1u) {
    case INPUT_CHECK_TAG: return half_at(tag, address);
    case INPUT_CHECK_VALUE: return half_at(hhv_float_bits(answer.value), address);
    case INPUT_CHECK_LOW: return half_at(hhv_float_bits(answer.low), address);
    case INPUT_CHECK_HIGH: return half_at(hhv_float_bits(answer.high), address);
    case INPUT_CHECK_MICROSECONDS: return half_at(answer.microseconds, address);
    }
    return status_word(answer.status);
}

/* Two characters to a register, and zeros after the end. */
static uint16_t text_word(hhv_text text, int index)
{
    uint16_t word = 0;
    for (int left = 2 * index + 2; left > 0; left--) {
        const uint8_t character = hhv_flash_byte(text);
        if (character) {
            text++;
        }
        word = (uint16_t)(word << 8 | character);
    }
    return word;
}

uint16_t device_input(uint16_t address)
{
    if (address >= INPUT_RELEASE) {
        return text_word(HHV_TEXT(HHV_RELEASE), (int)address - INPUT_RELEASE);
    }
    if (address >= INPUT_BOARD) {
        return text_word(HHV_TEXT(HHV_BOARD), (int)address - INPUT_BOARD);
    }
    switch (address) {
    case INPUT_MAP_VERSION: return MAP_VERSION;
    case INPUT_MODEL_COUNT: return HHV_MODEL_COUNT;
    case INPUT_SELF_TEST: return status_word(hhv_models_sound() ? HHV_OK : HHV_SELF_TEST_FAILED);
    }
    return half_at(MAP_SIGNATURE, address);
}

uint16_t card_input(uint16_t address)
{
    const uint8_t index = (uint8_t)((address - INPUT_CARDS) / CARD_END);
    const uint8_t offset = (uint8_t)((address - INPUT_CARDS) % CARD_END);
    hhv_model model;
    hhv_model_load(index, &model);
    if (offset >= CARD_UNIT) {
        return text_word(model.unit, offset - CARD_UNIT);
    }
    if (offset >= CARD_NAME) {
        return text_word(model.name, offset - CARD_NAME);
    }
    if (offset >= CARD_RECIPE) {
        return text_word(model.recipe, offset - CARD_RECIPE);
    }
    if (offset == CARD_BASIS) {
        return hhv_model_basis(index);
    }
    if (offset >= CARD_MAX_ERROR) {
        return half_at(hhv_float_bits(model.max_error), offset);
    }
    if (offset >= CARD_PROGRAM_ID) {
        return half_at(model.program_id, offset);
    }
    if (offset >= CARD_MODEL_ID) {
        return register_at(model.id, (uint16_t)(offset - CARD_MODEL_ID));
    }
    return offset == CARD_PROVEN ? model.proven : index;
}

#include "handheld_words.h"

hhv_text nth_word(hhv_text words, uint8_t index)
{
    while (index) {
        if (hhv_flash_byte(words++) == '\0') {
            index--;
        }
    }
    return words;
}

hhv_text basis_word(uint8_t basis)
{
    return nth_word(HHV_TEXT(BASIS_NAMES), basis <= BASIS_COUNT ? basis : HHV_BASIS_NONE);
}

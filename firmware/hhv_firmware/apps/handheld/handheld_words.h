/* Words that the display and the serial commands share. */
#ifndef HANDHELD_WORDS_H
#define HANDHELD_WORDS_H

#include "hhv_analysis.h"
#include "hhv_flash.h"

/* The word at `index` in a list of strings that lie end to end. */
hhv_text nth_word(hhv_text words, uint8_t index);
/* "ar", "ad", "dry" or "daf". */
hhv_text basis_word(uint8_t basis);

#endif

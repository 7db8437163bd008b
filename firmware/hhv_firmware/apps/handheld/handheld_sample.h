/* From a typed analysis to heating values. */
#ifndef HANDHELD_SAMPLE_H
#define HANDHELD_SAMPLE_H

#include "handheld_memory.h"

/* Why a sample has no answer. */
typedef struct {
    uint8_t quantity; /* the one out of range, or QUANTITY_COUNT if they are impossible together */
    float sum;        /* of the analysis, in wt% */
} handheld_refusal;

/* The values that a reading gives: on its own basis, and as received. */
enum { GROSS, NET, GROSS_AR, NET_AR, VALUE_COUNT };

/* In MJ/kg. */
typedef struct {
    float value; /* NaN if it needs something that was not typed */
    float half_width;
} handheld_value;

/* The float nearest to what was typed, or NaN. */
float entry_value(handheld_entry entry);
float from_thousandths(int16_t thousandths);
/* INT16_MAX for NaN, and from 32 up either way. */
int16_t to_thousandths(float value);

/* Whether the settings make the typed hydrogen and oxygen include the moisture. */
bool sample_is_wet(void);
/* Fills in a reading from its entries and the settings, or says why not. */
bool sample_measure(handheld_reading *reading, handheld_refusal *refusal);
void sample_value(const handheld_reading *reading, uint8_t which, handheld_value *result);

#endif

/* What the meter keeps in EEPROM. Stored records outlive releases: a new layout takes a new format byte,
 * and the old one must still be read. docs/handheld.md gives the bytes. */
#ifndef HANDHELD_MEMORY_H
#define HANDHELD_MEMORY_H

#include "handheld_models.h"

#define KEPT_READINGS 20u

/* A value as it was typed: up to four digits, and in the top two bits how many of them are decimals. */
typedef uint16_t handheld_entry;
#define NO_ENTRY 0xFFFFu
#define ENTRY(digits, decimals) ((handheld_entry)((digits) | (unsigned)(decimals) << 14))
#define ENTRY_DIGITS(entry) ((entry) & 0x3FFFu)
#define ENTRY_DECIMALS(entry) ((uint8_t)((entry) >> 14))

typedef struct {
    float hhv; /* MJ/kg on the reading's basis, with the offset */
    uint8_t model_id[8];
    uint16_t half_width; /* kJ/kg on the reading's basis; 0 for a model without an interval */
    int16_t offset;      /* kJ/kg on the model's basis */
    handheld_entry entries[QUANTITY_COUNT];
    uint8_t flags;
} handheld_reading;

#define FLAGS(basis, model_basis) ((uint8_t)((basis) | (model_basis) << 3))
#define READING_BASIS(reading) ((uint8_t)((reading)->flags & 7u))
#define MODEL_BASIS(reading) ((uint8_t)((reading)->flags >> 3 & 7u))
#define FLAG_WET 0x40u /* the hydrogen and the oxygen were typed with the moisture's share in them */
#define FLAG_OUTSIDE_TRAINING 0x80u

enum { UNIT_MJ, UNIT_KCAL, UNIT_BTU, UNIT_COUNT };

typedef struct {
    uint32_t model_ids[MAX_MODELS]; /* the first four bytes of each */
    int16_t offsets[MAX_MODELS];    /* kJ/kg on each model's basis */
    uint8_t model;
    uint8_t basis;
    uint8_t wet;
    uint8_t unit;
} handheld_settings;

extern handheld_settings settings;

/* Loads the settings, and forgets the offset of any model that is not in this image. */
void memory_begin(void);
/* Writes only if something has changed. Like the next two, it returns false if the EEPROM is worn out. */
bool memory_save_settings(void);
bool memory_set_offset(uint8_t model, int16_t offset);
bool memory_save_reading(const handheld_reading *reading);

/* Whether the next reading replaces one that no host has saved. */
bool memory_is_full(void);
/* A host has saved every reading so far. */
void memory_mark_saved(void);

/* The last reading's number, or 0. */
uint32_t memory_newest(void);
bool memory_load_reading(uint32_t number, handheld_reading *reading);

#endif

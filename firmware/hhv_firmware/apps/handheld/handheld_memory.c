#include "handheld_memory.h"

#include <stddef.h>

#include "hhv_basis.h"
#include "hhv_hal.h"
#include "hhv_settings.h"
#include "hhv_store.h"

#define READINGS_FORMAT 0xB1u
#define READING_SLOTS (KEPT_READINGS + 1u)
#define READING_BYTES 37u
#define READING_STRIDE (READING_BYTES + HHV_STORE_OVERHEAD)

/* The low seven bits of the last number that a host has saved. It is erased once the log is full again. */
#define SAVED_MARK_AT (HHV_SETTINGS_END + READING_SLOTS * READING_STRIDE)
#define SAVED_MARK_BITS 0x7Fu
#define NO_MARK 0xFFu

#define REQUIRE(name, condition) typedef char name[(condition) ? 1 : -1]
REQUIRE(settings_have_no_gaps, offsetof(handheld_settings, unit) + 1 == HHV_METER_SETTINGS_BYTES);
REQUIRE(readings_have_no_gaps, offsetof(handheld_reading, flags) + 1 == READING_BYTES);
REQUIRE(all_fits, SAVED_MARK_AT < HHV_EEPROM_BYTES);
REQUIRE(each_model_has_an_offset, HHV_MODEL_COUNT <= MAX_MODELS);

handheld_settings settings;

static hhv_store readings_ring = {HHV_SETTINGS_END, READING_SLOTS, READING_STRIDE, READING_BYTES, READINGS_FORMAT, 0};

void memory_begin(void)
{
    handheld_settings stored;
    hhv_store_open(&readings_ring, NULL);
    hhv_settings_begin();
    if (!hhv_settings_load(HHV_METER_SETTINGS, &stored)) {
        memset(&stored, 0, sizeof stored);
    }
    memset(&settings, 0, sizeof settings);
    for (uint8_t model = 0; model < HHV_MODEL_COUNT; model++) {
        hhv_flash_copy(&settings.model_ids[model], hhv_registry[model].id, sizeof(uint32_t));
        for (uint8_t was = 0; was < MAX_MODELS; was++) {
            if (stored.model_ids[was] == settings.model_ids[model]) {
                settings.offsets[model] = stored.offsets[was];
                if (was == stored.model) {
                    settings.model = model;
                }
            }
        }
    }
    settings.basis = stored.basis >= HHV_BASIS_AR && stored.basis <= HHV_BASIS_DAF ? stored.basis : HHV_BASIS_AR;
    settings.wet = stored.wet;
    settings.unit = stored.unit < UNIT_COUNT ? stored.unit : UNIT_MJ;
    /* A damaged image may misread its own model ids, and must not cost the site its offsets. */
    if (hhv_models_sound()) {
        memory_save_settings();
    }
}

bool memory_save_settings(void)
{
    handheld_settings stored;
    if (hhv_settings_load(HHV_METER_SETTINGS, &stored) &&
        memcmp(&stored, &settings, HHV_METER_SETTINGS_BYTES) == 0) {
        return true;
    }
    return hhv_settings_save(HHV_METER_SETTINGS, &settings);
}

bool memory_set_offset(uint8_t model, int16_t offset)
{
    const int16_t before = settings.offsets[model];
    settings.offsets[model] = offset;
    if (memory_save_settings()) {
        return true;
    }
    settings.offsets[model] = before;
    return false;
}

bool memory_is_full(void)
{
    const uint8_t mark = hhv_hal_eeprom_read(SAVED_MARK_AT);
    const uint8_t since = (uint8_t)((uint8_t)readings_ring.newest - mark) & SAVED_MARK_BITS;
    return readings_ring.newest >= KEPT_READINGS && (mark == NO_MARK || since >= KEPT_READINGS);
}

void memory_mark_saved(void)
{
    hhv_hal_eeprom_write(SAVED_MARK_AT, (uint8_t)readings_ring.newest & SAVED_MARK_BITS);
    hhv_hal_eeprom_commit();
}

bool memory_save_reading(const handheld_reading *reading)
{
    if (memory_is_full()) {
        hhv_hal_eeprom_write(SAVED_MARK_AT, NO_MARK);
    }
    return hhv_store_append(&readings_ring, reading);
}

uint32_t memory_newest(void)
{
    return readings_ring.newest;
}

bool memory_load_reading(uint32_t number, handheld_reading *reading)
{
    return hhv_store_read(&readings_ring, number, reading);
}

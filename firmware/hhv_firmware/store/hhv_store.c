#include "hhv_store.h"

#include "hhv_crc32.h"
#include "hhv_hal.h"

#define ERASED 0xFFu

typedef struct {
    uint16_t address;
    uint32_t crc; /* of the bytes passed so far */
} cursor;

uint16_t hhv_store_address(const hhv_store *store, uint32_t number)
{
    return (uint16_t)(store->start + (uint8_t)(number % store->slots) * store->stride);
}

static void seek(cursor *at, const hhv_store *store, uint32_t number)
{
    at->address = hhv_store_address(store, number);
    at->crc = 0;
}

static uint8_t take_byte(cursor *at)
{
    const uint8_t byte = hhv_hal_eeprom_read(at->address++);
    at->crc = hhv_crc32(at->crc, &byte, 1);
    return byte;
}

static void take(cursor *at, void *data, uint8_t size)
{
    uint8_t *bytes = (uint8_t *)data;
    while (size--) {
        const uint8_t byte = take_byte(at);
        if (data) {
            *bytes++ = byte;
        }
    }
}

static void put(cursor *at, const void *data, uint8_t size)
{
    const uint8_t *bytes = (const uint8_t *)data;
    at->crc = hhv_crc32(at->crc, data, size);
    while (size--) {
        hhv_hal_eeprom_write(at->address++, *bytes++);
    }
}

/* The number that this slot's record claims, or 0. It leaves the cursor at the payload. */
static uint32_t read_head(cursor *at, const hhv_store *store, uint32_t number)
{
    uint32_t found = 0;
    seek(at, store, number);
    if (take_byte(at) == store->format) {
        take(at, &found, 3);
    }
    return found;
}

/* The number of the record in the slot where `number` belongs, or 0. A null `payload` only checks it. */
static uint32_t read_slot(const hhv_store *store, uint32_t number, void *payload)
{
    cursor at;
    uint16_t check = 0;
    const uint32_t found = read_head(&at, store, number);
    take(&at, payload, store->size);
    const uint16_t expected = (uint16_t)at.crc;
    take(&at, &check, 2);
    return check == expected ? found : 0;
}

bool hhv_store_open(hhv_store *store, void *payload)
{
    store->newest = 0;
    for (uint8_t slot = 0; slot < store->slots; slot++) {
        const uint32_t found = read_slot(store, slot, NULL);
        if (found > store->newest) {
            store->newest = found;
        }
    }
    return hhv_store_read(store, store->newest, payload);
}

bool hhv_store_read(const hhv_store *store, uint32_t number, void *payload)
{
    const uint32_t age = store->newest - number;
    return number != 0 && age < store->slots - 1u && read_slot(store, number, payload) == number;
}

bool hhv_store_append(hhv_store *store, const void *payload)
{
    cursor at;
    seek(&at, store, ++store->newest);
    const uint16_t first = at.address++;
    hhv_hal_eeprom_write(first, ERASED);
    at.crc = hhv_crc32(0, &store->format, 1);
    put(&at, &store->newest, 3);
    put(&at, payload, store->size);
    const uint16_t check = (uint16_t)at.crc;
    put(&at, &check, 2);
    hhv_hal_eeprom_write(first, store->format);
    hhv_hal_eeprom_commit();
    if (hhv_store_read(store, store->newest, NULL)) {
        return true;
    }
    /* It never took effect, so it must not look like a record that was lost. */
    hhv_store_erase(store, store->newest);
    return false;
}

uint32_t hhv_store_lost(const hhv_store *store)
{
    cursor at;
    uint32_t number = store->newest;
    for (uint8_t left = store->slots; left; left--) {
        number++;
        if (read_head(&at, store, number) == number) {
            return number;
        }
    }
    return 0;
}

void hhv_store_erase(const hhv_store *store, uint32_t number)
{
    hhv_hal_eeprom_write(hhv_store_address(store, number), ERASED);
    hhv_hal_eeprom_commit();
}

void hhv_store_clear(hhv_store *store)
{
    for (uint8_t left = store->slots; left; left--) {
        if (read_slot(store, ++store->newest, NULL)) {
            hhv_store_erase(store, store->newest);
        }
    }
    store->newest = 0;
}

/* A ring of numbered records in EEPROM, which stays whole if the power fails at any byte.
 *
 * Record n lives in slot n % slots, so the slots wear evenly. A slot holds:
 *     format (1 byte)   number (3)   payload (size)   the low half of the CRC-32 of all these (2)
 * The format byte is erased first and written last, so no half-written record is ever taken for a whole one.
 * One slot is the spare that the next record goes to: the ring keeps slots - 1 records.
 */
#ifndef HHV_STORE_H
#define HHV_STORE_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Records are stored as they lie in memory, and their format is little-endian."
#endif

#define HHV_STORE_OVERHEAD 6u

typedef struct {
    uint16_t start;
    uint8_t slots;   /* at least 2 */
    uint8_t stride;  /* from one slot to the next: at least size + HHV_STORE_OVERHEAD */
    uint8_t size;    /* of a payload */
    uint8_t format;  /* names the payload's kind and version; neither 0x00 nor 0xFF */
    uint32_t newest; /* the last record's number, counted from 1; 0 in an empty ring */
} hhv_store;

/* Finds the newest record and leaves it in `payload`. False for an empty ring. */
bool hhv_store_open(hhv_store *store, void *payload);
/* False if the record is not kept or is damaged. After false from either function, `payload` is rubbish. */
bool hhv_store_read(const hhv_store *store, uint32_t number, void *payload);
/* False if the record does not read back. Its number is then spent, so that the next one skips the worn slot. */
bool hhv_store_append(hhv_store *store, const void *payload);

uint16_t hhv_store_address(const hhv_store *store, uint32_t number);
/* The number of a record after the newest that was written whole and has since been damaged, or 0. */
uint32_t hhv_store_lost(const hhv_store *store);
/* Erases the slot of this number, whatever it holds. */
void hhv_store_erase(const hhv_store *store, uint32_t number);
/* Erases each whole record, the newest last. */
void hhv_store_clear(hhv_store *store);

#endif

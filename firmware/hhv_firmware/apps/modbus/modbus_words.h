/* How values lie in registers. */
#ifndef MODBUS_WORDS_H
#define MODBUS_WORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "modbus_map.h"

/* A is a 32-bit value's highest byte. Bit 0 swaps the words, and bit 1 the bytes of each. */
enum word_order { ORDER_ABCD, ORDER_CDAB, ORDER_BADC, ORDER_DCBA };

/* Register `index` of a run of bytes, as on the wire. */
static inline uint16_t register_at(const uint8_t *bytes, uint16_t index)
{
    return (uint16_t)((uint16_t)bytes[2 * index] << 8 | bytes[2 * index + 1]);
}

/* A value's bits to those of its two registers, the first on top. It is its own inverse. */
static inline uint32_t in_order(uint32_t bits, uint8_t order)
{
    if (order & ORDER_CDAB) {
        bits = bits << 16 | bits >> 16;
    }
    if (order & ORDER_BADC) {
        bits = (bits & UINT32_C(0x00FF00FF)) << 8 | (bits >> 8 & UINT32_C(0x00FF00FF));
    }
    return bits;
}

/* The half that lies at `address`, of a value that starts at an even one. */
static inline uint16_t half_at(uint32_t bits, uint16_t address)
{
    return (uint16_t)(address & 1u ? bits : bits >> 16);
}

static inline uint16_t status_word(int8_t status)
{
    return (uint16_t)(MAP_STATUS_OFFSET + status);
}

#endif

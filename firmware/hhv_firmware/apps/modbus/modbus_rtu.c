#include "modbus_rtu.h"

#include <string.h>

#include "modbus_words.h"

enum { READ_HOLDING = 3, READ_INPUT = 4, WRITE_ONE = 6, WRITE_MANY = 16, EXCEPTION_FLAG = 0x80 };

/* Where things lie in a frame. */
enum { UNIT = 0, FUNCTION = 1, FIRST = 2, COUNT = 4, HEAD_BYTES = 6, CRC_BYTES = 2 };

#define BROADCAST 0
#define MAX_READ 125
#define MAX_WRITE 123

void rtu_begin(rtu_server *rtu, uint32_t baud)
{
    rtu->length = 0;
    /* 3.5 characters of 11 bits, which the standard fixes above 19200 baud. */
    rtu->silence_us = (uint16_t)(baud > 19200 ? 1750 : 38500000UL / baud + 1);
}

void rtu_receive(rtu_server *rtu, uint8_t byte, uint32_t now_us)
{
    /* No frame starts with two zeros, so a run of them before a request counts as one. */
    if (rtu->length == 1 && (rtu->frame[0] | byte) == 0) {
        rtu->length = 0;
    }
    if (rtu->length < RTU_MAX_FRAME) {
        rtu->frame[rtu->length] = byte;
    }
    if (rtu->length <= RTU_MAX_FRAME) {
        rtu->length++;
    }
    rtu->last_byte_us = now_us;
}

static uint16_t crc16(const uint8_t *bytes, uint16_t count)
{
    uint16_t crc = 0xFFFF;
    while (count--) {
        crc ^= *bytes++;
        for (uint8_t bit = 0; bit < 8; bit++) {
            crc = crc & 1u ? (crc >> 1) ^ 0xA001u : crc >> 1;
        }
    }
    return crc;
}

static bool wraps(uint16_t first, uint16_t count)
{
    return (uint32_t)first + count > 0x10000UL;
}

/* Each function turns the request of `*length` bytes into its reply, in place. Neither counts the CRC. */
static rtu_exception serve_read(uint8_t *frame, uint16_t *length)
{
    const uint16_t first = register_at(frame + FIRST, 0), count = register_at(frame + COUNT, 0);
    if (*length != HEAD_BYTES || count < 1 || count > MAX_READ) {
        return RTU_ILLEGAL_VALUE;
    }
    if (wraps(first, count)) {
        return RTU_ILLEGAL_ADDRESS;
    }
    bool (*const read)(uint16_t, uint16_t *) =
        frame[FUNCTION] == READ_INPUT ? registers_read_input : registers_read_holding;
    uint8_t *out = frame + FUNCTION + 1;
    *out++ = (uint8_t)(2 * count);
    for (uint16_t i = 0; i < count; i++) {
        uint16_t value;
        if (!read((uint16_t)(first + i), &value)) {
            return RTU_ILLEGAL_ADDRESS;
        }
        *out++ = (uint8_t)(value >> 8);
        *out++ = (uint8_t)value;
    }
    *length = (uint16_t)(out - frame);
    return RTU_DONE;
}

static rtu_exception serve_write(const uint8_t *frame, uint16_t *length)
{
    rtu_write write = {register_at(frame + FIRST, 0), 1, frame[UNIT] == BROADCAST, frame + COUNT};
    if (frame[FUNCTION] == WRITE_MANY) {
        const uint16_t count = register_at(frame + COUNT, 0);
        if (count < 1 || count > MAX_WRITE || frame[HEAD_BYTES] != 2 * count) {
            return RTU_ILLEGAL_VALUE;
        }
        write.count = (uint8_t)count;
        write.bytes = frame + HEAD_BYTES + 1;
    }
    if (write.bytes + 2 * write.count != frame + *length) {
        return RTU_ILLEGAL_VALUE;
    }
    if (wraps(write.first, write.count)) {
        return RTU_ILLEGAL_ADDRESS;
    }
    *length = HEAD_BYTES;
    return registers_write(&write);
}

static uint16_t serve(uint8_t *frame, uint16_t length)
{
    rtu_exception exception = RTU_ILLEGAL_FUNCTION;
    const uint8_t function = frame[FUNCTION];
    if (function == READ_HOLDING || function == READ_INPUT) {
        exception = serve_read(frame, &length);
    }
    if (function == WRITE_ONE || function == WRITE_MANY) {
        exception = serve_write(frame, &length);
    }
    if (frame[UNIT] == BROADCAST) {
        return 0;
    }
    if (exception != RTU_DONE) {
        frame[FUNCTION] |= EXCEPTION_FLAG;
        frame[FUNCTION + 1] = (uint8_t)exception;
        length = FUNCTION + 2;
    }
    const uint16_t crc = crc16(frame, length);
    frame[length++] = (uint8_t)crc;
    frame[length++] = (uint8_t)(crc >> 8);
    return length;
}

/* A bus that nobody drives can read as a byte 00, just before a request or just after it.
 * Returns the length of the frame without those, or 0 if its CRC is wrong. */
static uint16_t without_strays(uint8_t *frame, uint16_t length)
{
    /* The CRC of a frame with its own CRC is zero. A zero in front always spoils that, and one behind never. */
    if (crc16(frame, length) != 0) {
        if (frame[0] != 0 || crc16(frame + 1, --length) != 0) {
            return 0;
        }
        memmove(frame, frame + 1, length);
    }
    uint16_t expected = HEAD_BYTES + CRC_BYTES;
    if (frame[FUNCTION] == WRITE_MANY && length > expected) {
        expected = (uint16_t)(expected + 1u + frame[HEAD_BYTES]);
    }
    while (length > expected && frame[length - 1u] == 0) {
        length--;
    }
    return length;
}

uint16_t rtu_idle(rtu_server *rtu, uint8_t unit, uint32_t now_us)
{
    uint16_t length = rtu->length;
    if (length == 0 || now_us - rtu->last_byte_us < rtu->silence_us) {
        return 0;
    }
    rtu->length = 0;
    uint8_t *const frame = rtu->frame;
    /* Another unit's frame is not worth its CRC. */
    if (length > RTU_MAX_FRAME || (frame[UNIT] != unit && frame[UNIT] != BROADCAST)) {
        return 0;
    }
    length = without_strays(frame, length);
    if (length <= FUNCTION + CRC_BYTES || (frame[UNIT] != unit && frame[UNIT] != BROADCAST)) {
        return 0;
    }
    /* An exception is a server's reply. Answering one could start an endless exchange. */
    if (frame[FUNCTION] & EXCEPTION_FLAG) {
        return 0;
    }
    return serve(frame, (uint16_t)(length - CRC_BYTES));
}

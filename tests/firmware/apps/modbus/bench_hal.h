/* A board for tests on the host. Its clock is virtual, so that the timing of every byte is exact. */
#ifndef BENCH_HAL_H
#define BENCH_HAL_H

#include <stddef.h>

#include "hhv_hal.h"

typedef struct {
    uint64_t now_us;
    uint32_t baud;
    hhv_uart_format format;
    uint8_t eeprom[HHV_EEPROM_BYTES];
    unsigned eeprom_writes;
    bool eeprom_is_worn;
    bool inputs_are_low;
    bool sleeps_on; /* when a byte arrives, as an ESP32 does */
    bool echoes;    /* as a transceiver does whose receiver stays on */
    bool has_enable_pin, is_enabled, is_sending;
    uint8_t sent[1 << 16];
    size_t sent_count;
    uint64_t first_sent_us;
} bench_board;

extern bench_board bench;

/* A new board with an erased EEPROM, and a reset that keeps it. */
void bench_new(void);
void bench_reset(void);
/* Puts bytes on the wire, back to back, after `silence_us` of silence. They arrive during bench_run. */
void bench_queue(const uint8_t *bytes, size_t count, uint32_t silence_us);
/* Runs the firmware until the wire has been silent for `silence_us`. */
void bench_run(uint32_t silence_us);
/* Passes time quickly, running the firmware once a day. */
void bench_skip(uint64_t milliseconds);

#endif

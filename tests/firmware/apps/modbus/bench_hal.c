#include "bench_hal.h"

#include <assert.h>
#include <string.h>

#include "hhv_app.h"

#define WIRE_BYTES 4096u
#define POLL_US 100u
#define WATCHDOG_US 2000000u
#define DAY_MS UINT64_C(86400000)

bench_board bench;

static struct {
    uint8_t byte;
    uint64_t arrives_us;
} wire[WIRE_BYTES];
static size_t head, tail;
static uint64_t wire_free_us, last_feed_us;

static uint32_t character_us(void)
{
    return 11000000u / bench.baud;
}

static void put(uint8_t byte, uint64_t arrives_us)
{
    assert(tail - head < WIRE_BYTES);
    wire[tail % WIRE_BYTES].byte = byte;
    wire[tail++ % WIRE_BYTES].arrives_us = wire_free_us = arrives_us;
}

void bench_new(void)
{
    memset(&bench, 0, offsetof(bench_board, sent));
    memset(bench.eeprom, 0xFF, sizeof bench.eeprom);
    bench_reset();
}

void bench_reset(void)
{
    head = tail = bench.sent_count = 0;
    wire_free_us = last_feed_us = bench.now_us;
    hhv_app_setup();
}

void bench_queue(const uint8_t *bytes, size_t count, uint32_t silence_us)
{
    uint64_t time = (head == tail ? bench.now_us : wire_free_us) + silence_us;
    for (size_t i = 0; i < count; i++) {
        put(bytes[i], time += character_us());
    }
}

void bench_run(uint32_t silence_us)
{
    do {
        hhv_loop();
    } while (head != tail || bench.now_us < wire_free_us + silence_us);
    assert(!bench.is_enabled);
}

void bench_skip(uint64_t milliseconds)
{
    while (milliseconds) {
        const uint64_t step = milliseconds < DAY_MS ? milliseconds : DAY_MS;
        last_feed_us = bench.now_us += 1000 * step;
        milliseconds -= step;
        hhv_loop();
    }
}

uint32_t hhv_hal_millis(void)
{
    return (uint32_t)(bench.now_us / 1000);
}

uint32_t hhv_hal_micros(void)
{
    return (uint32_t)bench.now_us;
}

void hhv_hal_delay_us(uint16_t microseconds)
{
    bench.now_us += microseconds;
}

static bool is_byte_waiting(void)
{
    return head != tail && wire[head % WIRE_BYTES].arrives_us <= bench.now_us;
}

void hhv_hal_idle(void)
{
    for (uint32_t slept = 0; slept < 1000 && (bench.sleeps_on || !is_byte_waiting()); slept += POLL_US) {
        bench.now_us += POLL_US;
    }
}

void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format)
{
    assert(!bench.is_sending || !bench.has_enable_pin);
    bench.baud = baud;
    bench.format = format;
}

int hhv_hal_uart_read(void)
{
    if (is_byte_waiting()) {
        return wire[head++ % WIRE_BYTES].byte;
    }
    bench.now_us += POLL_US;
    return -1;
}

void hhv_hal_uart_write(uint8_t byte)
{
    assert(bench.is_enabled || !bench.has_enable_pin);
    if (bench.sent_count == 0) {
        bench.first_sent_us = bench.now_us;
    }
    if (bench.sent_count < sizeof bench.sent) {
        bench.sent[bench.sent_count++] = byte;
    }
    bench.is_sending = true;
    bench.now_us += character_us();
    if (bench.echoes) {
        put(byte, bench.now_us);
    }
}

void hhv_hal_uart_drain(void)
{
    bench.is_sending = false;
}

uint8_t hhv_hal_eeprom_read(uint16_t address)
{
    assert(address < HHV_EEPROM_BYTES);
    return bench.eeprom[address];
}

void hhv_hal_eeprom_write(uint16_t address, uint8_t value)
{
    bench.eeprom_writes += hhv_hal_eeprom_read(address) != value;
    if (!bench.eeprom_is_worn) {
        bench.eeprom[address] = value;
    }
}

void hhv_hal_eeprom_commit(void)
{
}

void hhv_hal_watchdog_begin(void)
{
}

void hhv_hal_watchdog_feed(void)
{
    assert(bench.now_us - last_feed_us < WATCHDOG_US);
    last_feed_us = bench.now_us;
}

void hhv_hal_pin_mode(uint8_t pin, hhv_pin_mode mode)
{
    (void)pin;
    bench.has_enable_pin |= mode == HHV_PIN_OUTPUT;
}

void hhv_hal_pin_write(uint8_t pin, bool high)
{
    (void)pin;
    assert(high || !bench.is_sending);
    bench.is_enabled = high;
}

bool hhv_hal_pin_read(uint8_t pin)
{
    (void)pin;
    return !bench.inputs_are_low;
}

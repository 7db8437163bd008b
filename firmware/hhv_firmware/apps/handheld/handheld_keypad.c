#include "handheld_keypad.h"

#include "hhv_flash.h"
#include "hhv_hal.h"
#include "handheld_pins.h"

#define SIDE 4
#define SCAN_EVERY_MS 4u
/* Scans are counted, not time, so that a busy spell between two scans cannot pass for a steady contact. */
#define STEADY_SCANS 5u
#define SETTLE_US 20u

static const uint8_t rows[SIDE] HHV_FLASH = {HANDHELD_ROW_PINS};
static const uint8_t columns[SIDE] HHV_FLASH = {HANDHELD_COLUMN_PINS};
static const char labels[] HHV_FLASH = "123A456B789C*0#D";

static uint8_t last_scan_ms;
static uint8_t steady_scans;
static uint16_t last_seen;
static uint16_t held;

static void release(const uint8_t *pins)
{
    for (uint8_t index = 0; index < SIDE; index++) {
        hhv_hal_pin_mode(hhv_flash_byte(&pins[index]), HHV_PIN_PULLUP);
    }
}

/* The closed keys, with the first label in the top bit. Only one row is ever driven, so no keys can short two. */
static uint16_t scan(void)
{
    uint16_t closed = 0;
    release(rows);
    for (uint8_t row = 0; row < SIDE; row++) {
        const uint8_t pin = hhv_flash_byte(&rows[row]);
        hhv_hal_pin_mode(pin, HHV_PIN_OUTPUT);
        hhv_hal_pin_write(pin, false);
        hhv_hal_delay_us(SETTLE_US);
        for (uint8_t column = 0; column < SIDE; column++) {
            closed = (uint16_t)(closed << 1 | !hhv_hal_pin_read(hhv_flash_byte(&columns[column])));
        }
        hhv_hal_pin_mode(pin, HHV_PIN_PULLUP);
    }
    return closed;
}

void keypad_begin(void)
{
    release(columns);
    /* A key that is down at power-up was not pressed for this screen. */
    held = last_seen = scan();
}

char keypad_poll(void)
{
    const uint8_t now = (uint8_t)hhv_hal_millis();
    if ((uint8_t)(now - last_scan_ms) < SCAN_EVERY_MS) {
        return 0;
    }
    last_scan_ms = now;
    const uint16_t closed = scan();
    if (closed != last_seen) {
        last_seen = closed;
        steady_scans = 0;
    }
    if (closed == held || ++steady_scans < STEADY_SCANS) {
        return 0;
    }
    /* A key may go down before the last one is up. Two at once are a slip of the finger, and neither counts. */
    const uint16_t pressed = closed & (uint16_t)~held;
    held = closed;
    const char *label = labels;
    for (uint16_t key = 0x8000u; key; key >>= 1, label++) {
        if (pressed == key) {
            return (char)hhv_flash_byte(label);
        }
    }
    return 0;
}

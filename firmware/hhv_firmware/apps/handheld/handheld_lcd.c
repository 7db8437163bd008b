#include "handheld_lcd.h"

#include "hhv_flash.h"
#include "hhv_hal.h"
#include "handheld_pins.h"

enum { RS, E, D4, PIN_COUNT = D4 + 4 };

enum {
    CLEAR = 0x01,
    CURSOR_MOVES_RIGHT = 0x06,
    ON_WITHOUT_CURSOR = 0x0C,
    FOUR_BITS_TWO_LINES = 0x28,
    GLYPH_ADDRESS = 0x40,
    FIRST_LINE = 0x80,
    SECOND_LINE = 0xC0
};

/* The busy flag cannot be read, so these allow for the slowest oscillator of the data sheet. */
#define POWER_UP_US 50000u
#define SLOW_COMMAND_US 5000u
#define COMMAND_US 60u

static const uint8_t pins[PIN_COUNT] HHV_FLASH = {HANDHELD_LCD_PINS};
static const uint8_t plus_minus[8] HHV_FLASH = {0x04, 0x04, 0x1F, 0x04, 0x04, 0x00, 0x1F, 0x00};

static void set(uint8_t line, bool high)
{
    const uint8_t pin = hhv_flash_byte(&pins[line]);
    /* Each time, because the keypad may share the line. */
    hhv_hal_pin_mode(pin, HHV_PIN_OUTPUT);
    hhv_hal_pin_write(pin, high);
}

static void send_nibble(uint8_t nibble)
{
    for (uint8_t line = D4; line < PIN_COUNT; line++) {
        set(line, nibble & 1u);
        nibble >>= 1;
    }
    set(E, true);
    hhv_hal_delay_us(2);
    set(E, false);
}

static void send(bool is_data, uint8_t byte)
{
    set(RS, is_data);
    send_nibble(byte >> 4);
    send_nibble(byte);
    hhv_hal_delay_us(COMMAND_US);
}

void lcd_begin(void)
{
    set(E, false);
    set(RS, false);
    hhv_hal_delay_us(POWER_UP_US);
    /* Three calls for eight bits reach that mode from any state, even half-way through a byte. Then four bits. */
    for (uint8_t step = 0; step < 4; step++) {
        send_nibble(step < 3 ? 0x3 : 0x2);
        hhv_hal_delay_us(SLOW_COMMAND_US);
    }
    send(false, FOUR_BITS_TWO_LINES);
    send(false, CLEAR);
    hhv_hal_delay_us(SLOW_COMMAND_US);
    send(false, CURSOR_MOVES_RIGHT);
    send(false, ON_WITHOUT_CURSOR);
    send(false, GLYPH_ADDRESS + 8 * LCD_PLUS_MINUS);
    for (uint8_t row = 0; row < sizeof plus_minus; row++) {
        send(true, hhv_flash_byte(&plus_minus[row]));
    }
}

void lcd_show(const char cells[LCD_CELLS])
{
    for (uint8_t cell = 0; cell < LCD_CELLS; cell++) {
        if (cell % LCD_COLUMNS == 0) {
            send(false, cell ? SECOND_LINE : FIRST_LINE);
        }
        send(true, (uint8_t)cells[cell]);
    }
}

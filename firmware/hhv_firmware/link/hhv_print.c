#include "hhv_print.h"

#include "hhv_decimal.h"
#include "hhv_frame.h"
#include "hhv_hal.h"
#include "hhv_status.h"

/* A sign, a point and a terminator, with the 39 digits of the largest float or the 45 decimals of the smallest. */
#define FLOAT_TEXT_BYTES 50

void hhv_print_char(char character)
{
    hhv_frame_write(&character, 1);
}

void hhv_print_end(void)
{
    hhv_print_char('\r');
    hhv_print_char('\n');
    hhv_hal_watchdog_feed();
}

void hhv_print(hhv_text text)
{
    for (char character; (character = (char)hhv_flash_byte(text)) != '\0'; text++) {
        if (character == '\n') {
            hhv_print_end();
        } else {
            hhv_print_char(character);
        }
    }
}

void hhv_print_ram(const char *text)
{
    while (*text) {
        hhv_print_char(*text++);
    }
}

void hhv_print_unsigned(uint32_t value)
{
    char buffer[HHV_UNSIGNED_TEXT_BYTES];
    hhv_print_ram(hhv_format_unsigned(buffer, value));
}

void hhv_print_float(float value, uint8_t decimals)
{
    char text[FLOAT_TEXT_BYTES];
    while (hhv_format_float(text, sizeof text, value, decimals) == 0) {
        decimals--;
    }
    hhv_print_ram(text);
}

static void print_nibble(uint8_t nibble)
{
    hhv_print_char((char)(nibble < 10 ? '0' + nibble : 'a' - 10 + nibble));
}

void hhv_print_hex(const void *bytes, uint8_t count)
{
    for (const uint8_t *next = (const uint8_t *)bytes; count--; next++) {
        print_nibble(*next >> 4);
        print_nibble(*next & 15);
    }
}

void hhv_print_status(int8_t status)
{
    hhv_text label = HHV_TEXT(HHV_STATUS_LABELS);
    for (int8_t code = HHV_TOO_CLOSE; code > status && code > HHV_NO_RESULT; code--) {
        while (hhv_flash_byte(label++) != '\0') {
        }
    }
    hhv_print(label);
}

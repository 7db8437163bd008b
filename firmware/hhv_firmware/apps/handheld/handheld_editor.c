#include "handheld_editor.h"

#include "hhv_decimal.h"
#include "handheld_keypad.h"
#include "handheld_sample.h"

#define MAX_DIGITS 4

static char text[MAX_DIGITS + 2];
static bool untouched;

void editor_begin(handheld_entry entry)
{
    text[0] = '\0';
    untouched = true;
    if (entry != NO_ENTRY) {
        hhv_format_float(text, sizeof text, entry_value(entry), ENTRY_DECIMALS(entry));
    }
}

void editor_key(char key)
{
    if (key != KEY_BACKSPACE && key != KEY_POINT && (key < '0' || key > '9')) {
        return;
    }
    if (untouched && key != KEY_BACKSPACE) {
        text[0] = '\0';
    }
    untouched = false;

    uint8_t length = 0;
    bool has_point = false;
    for (; text[length]; length++) {
        has_point |= text[length] == '.';
    }
    if (key == KEY_BACKSPACE) {
        if (length) {
            length--;
        }
    } else if (length - has_point < MAX_DIGITS) {
        if (key != KEY_POINT) {
            text[length++] = key;
        } else if (!has_point) {
            if (length == 0) {
                text[length++] = '0';
            }
            text[length++] = '.';
        }
    }
    text[length] = '\0';
}

const char *editor_text(void)
{
    return text;
}

handheld_entry editor_entry(void)
{
    uint16_t digits = 0;
    uint8_t decimals = 0;
    bool has_point = false;
    for (const char *next = text; *next; next++) {
        if (*next == '.') {
            has_point = true;
        } else {
            digits = (uint16_t)(digits * 10u + (uint8_t)(*next - '0'));
            decimals = (uint8_t)(decimals + has_point);
        }
    }
    return text[0] ? ENTRY(digits, decimals) : NO_ENTRY;
}

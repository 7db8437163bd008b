/* How the display and the keypad are wired, by Arduino pin number. A test holds docs/handheld.md to this. */
#ifndef HANDHELD_PINS_H
#define HANDHELD_PINS_H

#include "hhv_registry.h"

/* The display's pins are RS, E, D4, D5, D6, D7. Rows run from the top, and columns from the left. */
#if defined(HHV_BOARD_ESP32)
#define HANDHELD_LCD_PINS 23, 22, 21, 19, 18, 4
#define HANDHELD_ROW_PINS 32, 33, 25, 26
#define HANDHELD_COLUMN_PINS 27, 14, 13, 5
#elif defined(HHV_BOARD_ESP32_C3) || defined(HHV_BOARD_ESP32_C3_BARE)
/* Too few pins are free, so the rows share the display's data lines, which it ignores while E is low. */
#define HANDHELD_LCD_PINS 0, 1, 4, 5, 6, 7
#define HANDHELD_ROW_PINS 4, 5, 6, 7
#define HANDHELD_COLUMN_PINS 2, 3, 8, 10
#elif defined(HHV_BOARD_MEGA)
#define HANDHELD_LCD_PINS 54, 55, 56, 57, 58, 59 /* A0 to A5 */
#define HANDHELD_ROW_PINS 9, 8, 7, 6
#define HANDHELD_COLUMN_PINS 5, 4, 3, 2
#elif defined(HHV_BOARD_UNO) || defined(HHV_BOARD_NANO) || defined(HHV_BOARD_NANO_OLD)
#define HANDHELD_LCD_PINS 14, 15, 16, 17, 18, 19 /* A0 to A5 */
#define HANDHELD_ROW_PINS 9, 8, 7, 6
#define HANDHELD_COLUMN_PINS 5, 4, 3, 2
#elif defined(HHV_BOARD_NATIVE) || defined(HHV_BOARD_QEMU_RV32)
/* These exist only in software, where nothing is wired to any number. */
#define HANDHELD_LCD_PINS 0, 1, 2, 3, 4, 5
#define HANDHELD_ROW_PINS 6, 7, 8, 9
#define HANDHELD_COLUMN_PINS 10, 11, 12, 13
#else
#error "This board has no pins for the display and the keypad. Add them to handheld_pins.h."
#endif

#endif

/* By Arduino pin number. A test holds docs/modbus.md to this. */
#ifndef MODBUS_PINS_H
#define MODBUS_PINS_H

#include "hhv_registry.h"

/* An enable pin is high while its UART transmits. Each UART has its own, or a reply over USB would hold the bus.
 * The defaults pin is read once, at reset. */
#if defined(HHV_BOARD_ESP32)
#define MODBUS_ENABLE_PIN 4
#define MODBUS_DEFAULTS_PIN 27
#define MODBUS_BUS_ENABLE_PIN 33
#elif defined(HHV_BOARD_ESP32_C3) || defined(HHV_BOARD_ESP32_C3_BARE)
#define MODBUS_ENABLE_PIN 4
#define MODBUS_DEFAULTS_PIN 3
#define MODBUS_BUS_ENABLE_PIN 5
#elif defined(HHV_BOARD_MEGA)
#define MODBUS_ENABLE_PIN 2
#define MODBUS_DEFAULTS_PIN 3
#define MODBUS_BUS_ENABLE_PIN 17
#elif defined(HHV_BOARD_UNO) || defined(HHV_BOARD_NANO) || defined(HHV_BOARD_NANO_OLD)
#define MODBUS_ENABLE_PIN 2
#define MODBUS_DEFAULTS_PIN 3
#elif defined(HHV_BOARD_NATIVE) || defined(HHV_BOARD_QEMU_RV32)
/* These exist only in software, where nothing is wired to any number. */
#define MODBUS_ENABLE_PIN 2
#define MODBUS_DEFAULTS_PIN 3
#else
#error "This board has no pins for the RS-485 driver and the defaults jumper. Add them to modbus_pins.h."
#endif

#endif

/* The settings, which live in EEPROM. */
#ifndef MODBUS_SETTINGS_H
#define MODBUS_SETTINGS_H

#include "modbus_rtu.h"

#define DEFAULT_UNIT 1
#define DEFAULT_BAUD 192 /* in hundreds, like the register */
#define DEFAULT_FORMAT HHV_UART_8E1
#define DEFAULT_TIMEOUT_S 60
/* HOLDING_MODEL while the chosen model is not in this image. */
#define NO_MODEL 0xFFFFu

void settings_load(void);
/* `address` is one of HOLDING_UNIT to HOLDING_MOISTURE_TIMEOUT. */
uint16_t setting(uint16_t address);
rtu_exception settings_write(const rtu_write *write);

#endif

/* The process: what a PLC has written, and the one result that it reads. */
#ifndef MODBUS_PROCESS_H
#define MODBUS_PROCESS_H

#include "modbus_rtu.h"

/* Forgets everything, for the model and the word order that are now set. */
void process_begin(void);
/* Works the feed rate out again, after another setting has changed. */
void process_follow_settings(void);
/* Ages the result. Call it between frames only, so that one read sees one result. */
void process_tick(uint32_t now_ms);

/* The addresses lie before HOLDING_PROCESS_END or INPUT_PROCESS_END. */
rtu_exception process_write(const rtu_write *write);
uint16_t process_holding(uint16_t address);
uint16_t process_input(uint16_t address);

#endif

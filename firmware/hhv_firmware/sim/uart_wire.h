/* The wire between one of the chip's UARTs and a pseudo-terminal. Each end hears what its own settings make of it. */
#ifndef UART_WIRE_H
#define UART_WIRE_H

#include <stddef.h>

#include <avr_uart.h>

#include "serial_port.h"

typedef struct {
    avr_uart_t *uart;
    serial_port port;
    /* If it has one, the chip is heard only while this pin of an RS-485 driver is high. */
    avr_regbit_t driver_enable;
    uint8_t incoming[4096], outgoing[4096];
    size_t incoming_count, incoming_next, outgoing_count;
    double incoming_time;
    line_format host;
} uart_wire;

/* False if the chip has no UART of this name. */
bool wire_attach(uart_wire *wire, avr_t *avr, char name);
void wire_after_reset(uart_wire *wire);
/* Makes up for what simavr's UART gets wrong. Call it often. */
void wire_mend(uart_wire *wire);

/* Takes what the host has sent, which the chip hears from `time` on. */
void wire_take(uart_wire *wire, double time);
void wire_drop(uart_wire *wire);
void wire_feed(uart_wire *wire, double time);
/* Passes on what the chip has sent. True if a host got any. */
bool wire_flush(uart_wire *wire);

#endif

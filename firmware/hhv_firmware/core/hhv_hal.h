/* Everything that the firmware asks of a board. Each folder of ports/ implements it. */
#ifndef HHV_HAL_H
#define HHV_HAL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both clocks wrap, so compare differences. */
uint32_t hhv_hal_millis(void);
uint32_t hhv_hal_micros(void);
void hhv_hal_delay_us(uint16_t microseconds);

/* Sleeps until a byte arrives on any UART, or for about a millisecond. */
void hhv_hal_idle(void);

typedef enum { HHV_UART_8N1, HHV_UART_8E1, HHV_UART_8O1, HHV_UART_8N2 } hhv_uart_format;

/* The UART behind the USB socket. This may be called again to change the settings. */
void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format);
/* The next byte, or -1. Never waits. A byte with a framing or parity error is dropped. */
int hhv_hal_uart_read(void);
/* Waits only while the transmit buffer is full, and never for a USB host. */
void hhv_hal_uart_write(uint8_t byte);
/* Waits until the last stop bit has left the pin, and never for a USB host. */
void hhv_hal_uart_drain(void);

/* The same for a UART that neither a bootloader nor a USB bridge shares. A board has these four only if
 * modbus_pins.h gives it a MODBUS_BUS_ENABLE_PIN. */
void hhv_hal_bus_begin(uint32_t baud, hhv_uart_format format);
int hhv_hal_bus_read(void);
void hhv_hal_bus_write(uint8_t byte);
void hhv_hal_bus_drain(void);

#define HHV_EEPROM_BYTES 1024u

/* An erased byte reads 0xFF. */
uint8_t hhv_hal_eeprom_read(uint16_t address);
/* Skips a byte that already has the value. On AVR, waits up to 3.4 ms for the write before it. */
void hhv_hal_eeprom_write(uint16_t address, uint8_t value);
/* Writes are durable once this returns. An ESP32 keeps them in RAM until then, and stores them all or none. */
void hhv_hal_eeprom_commit(void);

/* The board restarts if two seconds pass without a feed. */
void hhv_hal_watchdog_begin(void);
void hhv_hal_watchdog_feed(void);

typedef enum { HHV_PIN_INPUT, HHV_PIN_PULLUP, HHV_PIN_OUTPUT } hhv_pin_mode;

/* Pins have their Arduino numbers. A board without pins reads high. */
void hhv_hal_pin_mode(uint8_t pin, hhv_pin_mode mode);
void hhv_hal_pin_write(uint8_t pin, bool high);
bool hhv_hal_pin_read(uint8_t pin);

#ifdef __cplusplus
}
#endif

#endif

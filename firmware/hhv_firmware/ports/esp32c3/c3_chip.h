/* The ESP32-C3's registers and ROM functions, and what the files of this port ask of each other. */
#ifndef C3_CHIP_H
#define C3_CHIP_H

#include <stdbool.h>
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define BIT(number) (UINT32_C(1) << (number))
#define CRYSTAL_HZ UINT32_C(40000000)

#define UART0 0x60000000u
#define UART1 0x60010000u
#define UART_FIFO(uart) REG((uart) + 0x00)
#define UART_INT_ENA(uart) REG((uart) + 0x0C)
#define UART_CLKDIV(uart) REG((uart) + 0x14)
#define UART_STATUS(uart) REG((uart) + 0x1C)
#define UART_CONF0(uart) REG((uart) + 0x20)
#define UART_FSM_STATUS(uart) REG((uart) + 0x6C)
#define UART_CLK_CONF(uart) REG((uart) + 0x78)

#define SPI1_CMD REG(0x60002000)
#define SPI1_ADDR REG(0x60002004)
#define SPI1_RD_STATUS REG(0x6000202C)

#define GPIO_OUT_SET REG(0x60004008)
#define GPIO_OUT_CLEAR REG(0x6000400C)
#define GPIO_ENABLE_SET REG(0x60004024)
#define GPIO_ENABLE_CLEAR REG(0x60004028)
#define GPIO_IN REG(0x6000403C)
#define GPIO_IN_SEL(signal) REG(0x60004154 + 4u * (signal))
#define GPIO_OUT_SEL(pin) REG(0x60004554 + 4u * (pin))
#define IO_MUX(pin) REG(0x60009004 + 4u * (pin))

#define RTC_WDT_CONFIG REG(0x60008090)
#define RTC_WDT_PROTECT REG(0x600080A8)
#define SUPER_WDT_CONFIG REG(0x600080AC)
#define SUPER_WDT_PROTECT REG(0x600080B0)
#define WDT_CONFIG REG(0x6001F048)
#define WDT_PRESCALE REG(0x6001F04C)
#define WDT_STAGE0 REG(0x6001F050)
#define WDT_FEED REG(0x6001F060)
#define WDT_PROTECT REG(0x6001F064)

#define SYSTIMER_OP REG(0x60023004)
#define SYSTIMER_HIGH REG(0x60023040)
#define SYSTIMER_LOW REG(0x60023044)

#define USB_FIFO REG(0x60043000)
#define USB_CONF REG(0x60043004)

#define PERIPHERAL_CLOCKS REG(0x600C0010)
#define PERIPHERAL_RESETS REG(0x600C0018)
#define SYSCLK_CONF REG(0x600C0058)

/* These addresses are the same in every revision of the ROM. The flash functions return 0 for success. Their
 * buffers and sizes are whole words, and they reach only the first 2 MB. */
#define rom_delay_us ((void (*)(uint32_t microseconds))0x40000050)
#define rom_flash_write ((int (*)(uint32_t address, const void *words, uint32_t bytes))0x4000012C)
#define rom_flash_read ((int (*)(uint32_t address, void *words, uint32_t bytes))0x40000130)
#define rom_flash_unlock ((int (*)(void))0x40000140)
#define rom_set_cpu_mhz ((void (*)(uint32_t mhz))0x40000588)

/* Empties the receive FIFOs into RAM. True if a byte is waiting there. */
bool c3_serial_collect(void);
/* Hands what was written to the USB host. */
void c3_serial_flush_usb(void);

/* False if the flash cannot be read. */
bool c3_journal_open(void);
/* Erases ahead, a step at a time. Never waits for an erase. */
void c3_journal_tend(void);

#endif

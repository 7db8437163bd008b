/* An STM32F405 that answers hhvkit on USART1 (TX on PA9, RX on PA10), from its internal 16 MHz clock.
 * It has run in QEMU, which has no clock tree and no pins, and not on a chip. */
#include <stdint.h>

#include "hhv_serve.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB2ENR REGISTER(0x40023844)
#define GPIOA_MODER REGISTER(0x40020000)
#define GPIOA_AFRH REGISTER(0x40020024)
#define USART1_SR REGISTER(0x40011000)
#define USART1_DR REGISTER(0x40011004)
#define USART1_BRR REGISTER(0x40011008)
#define USART1_CR1 REGISTER(0x4001100C)
#define NVIC_ISER1 REGISTER(0xE000E104)

enum { SR_RXNE = 1 << 5, SR_TXE = 1 << 7 };
enum { CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_RXNEIE = 1 << 5, CR1_UE = 1 << 13 };
enum { USART1_IRQ = 37, FIRST_IRQ_VECTOR = 16 };

/* The USART holds one byte, so an interrupt keeps those that come while the main loop is busy. */
static volatile uint8_t received[256];
static volatile uint8_t stored, taken;

static void on_usart1(void)
{
    uint32_t status = USART1_SR;
    uint8_t byte = (uint8_t)USART1_DR; /* reading both also clears an overrun */
    if ((status & SR_RXNE) && (uint8_t)(stored + 1) != taken) {
        received[stored++] = byte;
    }
}

int hhv_get_byte(void)
{
    return taken == stored ? -1 : received[taken++];
}

void hhv_put_byte(uint8_t byte)
{
    while (!(USART1_SR & SR_TXE)) {
    }
    USART1_DR = byte;
}

static void begin_usart1(void)
{
    RCC_AHB1ENR |= 1u << 0; /* port A */
    RCC_APB2ENR |= 1u << 4; /* USART1 */
    (void)RCC_APB2ENR;      /* their clocks take two cycles to start */
    GPIOA_AFRH |= 7u << 4 | 7u << 8;
    GPIOA_MODER |= 2u << 18 | 2u << 20;
    USART1_BRR = (16000000 + 115200 / 2) / 115200;
    USART1_CR1 = CR1_UE | CR1_TE | CR1_RE | CR1_RXNEIE;
    NVIC_ISER1 = 1u << (USART1_IRQ - 32);
}

/* With interrupts held back, none can slip in between the test and the sleep. A pending one still wakes the core. */
static void sleep_until_a_byte_waits(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    if (taken == stored) {
        __asm__ volatile("wfi");
    }
    __asm__ volatile("cpsie i" ::: "memory");
}

int main(void)
{
    begin_usart1();
    for (;;) {
        hhv_serve();
        /* Your controller's own work goes here, and may call model_predict. */
        sleep_until_a_byte_waits();
    }
}

/* What a vendor's start-up file does. */

extern uint32_t data_in_flash[], data_start[], data_end[], bss_end[];
extern void stack_top(void);

void reset(void)
{
    const uint32_t *from = data_in_flash;
    for (uint32_t *to = data_start; to < bss_end; to++) {
        *to = to < data_end ? *from++ : 0;
    }
    main();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    stack_top,
    reset,
    [FIRST_IRQ_VECTOR + USART1_IRQ] = on_usart1,
};

/* A bare ESP32-C3: start-up, clocks, watchdog and pins. The ROM copies the image to RAM, and nothing interrupts. */
#include "c3_chip.h"

#include <string.h>

#include "hhv_app.h"
#include "hhv_hal.h"

#define TICKS_PER_US 16u
#define TIMER_LATCH BIT(30)
#define TIMER_LATCHED BIT(29)
#define IDLE_US 1000u

#define WDT_KEY 0x50D83AA1u
#define SUPER_WDT_KEY 0x8F1D312Au
#define SUPER_WDT_FEEDS_ITSELF BIT(31)
#define WDT_ENABLE BIT(31)
#define WDT_RESETS_SYSTEM (UINT32_C(3) << 29)
#define WDT_UPDATE BIT(22)
#define WDT_ON_CRYSTAL BIT(21)
#define WDT_LONGEST_PULSES (UINT32_C(0x3F) << 15)
#define WDT_TIMEOUT_MS 2000u

#define CLOCK_SOURCE_AND_DIVIDER 0xFFFu
#define PAD_IS_GPIO BIT(12)
#define PAD_DRIVES_20_MA BIT(11)
#define PAD_INPUT BIT(9)
#define PAD_PULL_UP BIT(8)
#define PLAIN_OUTPUT 0x80u

static uint64_t ticks(void)
{
    SYSTIMER_OP = TIMER_LATCH;
    while (!(SYSTIMER_OP & TIMER_LATCHED)) {
    }
    return (uint64_t)SYSTIMER_HIGH << 32 | SYSTIMER_LOW;
}

uint32_t hhv_hal_micros(void)
{
    return (uint32_t)(ticks() / TICKS_PER_US);
}

uint32_t hhv_hal_millis(void)
{
    return (uint32_t)(ticks() / (1000 * TICKS_PER_US));
}

void hhv_hal_delay_us(uint16_t microseconds)
{
    rom_delay_us(microseconds);
}

void hhv_hal_idle(void)
{
    c3_serial_flush_usb();
    c3_journal_tend();
    const uint32_t start = hhv_hal_micros();
    while (!c3_serial_collect() && hhv_hal_micros() - start < IDLE_US) {
    }
}

static void configure_watchdog(uint32_t configuration)
{
    WDT_PROTECT = WDT_KEY;
    WDT_PRESCALE = CRYSTAL_HZ / 1000 << 16;
    WDT_STAGE0 = WDT_TIMEOUT_MS;
    WDT_CONFIG = configuration;
    WDT_CONFIG = configuration | WDT_UPDATE;
    hhv_hal_watchdog_feed();
}

void hhv_hal_watchdog_begin(void)
{
    configure_watchdog(WDT_ENABLE | WDT_RESETS_SYSTEM | WDT_ON_CRYSTAL | WDT_LONGEST_PULSES);
}

void hhv_hal_watchdog_feed(void)
{
    WDT_PROTECT = WDT_KEY;
    WDT_FEED = 1;
    WDT_PROTECT = 0;
}

/* The ROM leaves three watchdogs running. */
static void stop_boot_watchdogs(void)
{
    configure_watchdog(0);
    RTC_WDT_PROTECT = WDT_KEY;
    RTC_WDT_CONFIG = 0;
    RTC_WDT_PROTECT = 0;
    SUPER_WDT_PROTECT = SUPER_WDT_KEY;
    SUPER_WDT_CONFIG |= SUPER_WDT_FEEDS_ITSELF;
    SUPER_WDT_PROTECT = 0;
}

void hhv_hal_pin_mode(uint8_t pin, hhv_pin_mode mode)
{
    IO_MUX(pin) = PAD_IS_GPIO | PAD_DRIVES_20_MA | PAD_INPUT | (mode == HHV_PIN_PULLUP ? PAD_PULL_UP : 0);
    GPIO_OUT_SEL(pin) = PLAIN_OUTPUT;
    *(mode == HHV_PIN_OUTPUT ? &GPIO_ENABLE_SET : &GPIO_ENABLE_CLEAR) = BIT(pin);
}

void hhv_hal_pin_write(uint8_t pin, bool high)
{
    *(high ? &GPIO_OUT_SET : &GPIO_OUT_CLEAR) = BIT(pin);
}

bool hhv_hal_pin_read(uint8_t pin)
{
    return GPIO_IN >> pin & 1u;
}

extern char bss_start[], bss_end[];

__attribute__((used, noreturn)) static void start(void)
{
    stop_boot_watchdogs();
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    /* The ROM's banner is still leaving, on a clock that is about to double. */
    hhv_hal_uart_drain();
    SYSCLK_CONF &= ~CLOCK_SOURCE_AND_DIVIDER;
    rom_set_cpu_mhz(CRYSTAL_HZ / 1000000);
    if (!c3_journal_open()) {
        hhv_report_damage();
    }
    hhv_setup();
    for (;;) {
        hhv_loop();
    }
}

/* The ROM leaves interrupts on. A trap goes to one of the 32 vectors and stays, until the watchdog restarts the chip. */
__asm__(".section .text.start, \"ax\"\n"
        ".option push\n"
        ".option arch, +zicsr\n"
        ".option norvc\n"
        ".balign 256\n"
        "vectors:\n"
        ".rept 32\n"
        "    j .\n"
        ".endr\n"
        ".global _start\n"
        "_start:\n"
        "    csrci mstatus, 8\n"
        "    la t0, vectors + 1\n"
        "    csrw mtvec, t0\n"
        "    la sp, stack_top\n"
        "    j start\n"
        ".option pop\n"
        ".text");

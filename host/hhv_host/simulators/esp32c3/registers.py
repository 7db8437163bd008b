"""Where the chip's peripherals lie, and what their registers hold after a reset."""

from collections import defaultdict

UART0, UART1, SPI1, SPI0, GPIO = 0x60000000, 0x60010000, 0x60002000, 0x60003000, 0x60004000
RTC, EFUSE, IO_MUX, TIMER_GROUP, SYSTIMER = 0x60008000, 0x60008800, 0x60009000, 0x6001F000, 0x60023000
SHA, USB, SYSTEM, INTERRUPTS, CACHE, MMU = (
    0x6003B000,
    0x60043000,
    0x600C0000,
    0x600C2000,
    0x600C4000,
    0x600C5000,
)
PERIPHERALS = range(0x60000000, 0x600D1000)

CPU_PERIOD, PERIPHERAL_CLOCKS, PERIPHERAL_RESETS, SYSCLK_CONF = (SYSTEM + at for at in (8, 0x10, 0x18, 0x58))
CRYSTAL_HZ, SLOW_CLOCK_HZ = 40e6, 136e3
PINS = range(22)
MMU_PAGES, MMU_INVALID = range(128), 0x100

Registers = defaultdict[int, int]

UART_AFTER_RESET = {0x0C: 0, 0x14: 0x2B6, 0x20: 0x1000001C, 0x24: 0xC060, 0x78: 0x03701000}
_AFTER_RESET = {
    **{uart + offset: value for uart in (UART0, UART1) for offset, value in UART_AFTER_RESET.items()},
    **{SPI1 + 0x08: 0x2CA000, SPI1 + 0x18: 0x80000000, SPI1 + 0x1C: 0x5C000007, SPI1 + 0x20: 0x70000000},
    **{GPIO + 0x554 + 4 * pin: 0x80 for pin in PINS},
    **{IO_MUX + 4 + 4 * pin: 0xA00 for pin in PINS},
    **{MMU + 4 * page: MMU_INVALID for page in MMU_PAGES},
    # Its address, and chip revision 0.3.
    **{EFUSE + 0x44: 1, EFUSE + 0x48: 0x200, EFUSE + 0x50: 3 << 18},
    TIMER_GROUP + 0x68: 0x13000,
    SYSTIMER: 0x46000000,
    CPU_PERIOD: 0xC,
    # Without UART1's bit, which a ROM is free to clear.
    PERIPHERAL_CLOCKS: 0xF9C1E04F,
    SYSCLK_CONF: 40 << 12 | 1,
    CACHE + 4: 3,
}
# Status bits that a ROM waits for, of work that takes no time here.
ALWAYS_DONE = {
    **{CACHE + 0x1C: 4, CACHE + 0x28: 2, CACHE + 0x34: 2, CACHE + 0x40: 8, CACHE + 0xB0: 1},
    **{SYSTIMER + 4: 1 << 29, SYSTIMER + 8: 1 << 29, TIMER_GROUP + 0x68: 1 << 15, EFUSE + 0x1D0: 1},
    **{0x6000E040: 1 << 24, 0x60040044: 3 << 30},
}


def after_reset() -> Registers:
    return defaultdict(int, _AFTER_RESET)


def cpu_hz(registers: Registers) -> float:
    configuration = registers[SYSCLK_CONF]
    if configuration >> 10 & 3 == 1:
        return 160e6 if registers[CPU_PERIOD] & 1 else 80e6
    return CRYSTAL_HZ / ((configuration & 0x3FF) + 1)


def bus_hz(registers: Registers) -> float:
    return min(cpu_hz(registers), 80e6)

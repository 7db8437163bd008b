/* Not Espressif's ROM. It does the least that the firmware needs, through the chip's registers as a ROM would. */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define SPI(offset) REG(0x60002000 + (offset))
#define SHA(offset) REG(0x6003B000 + (offset))
#define MHZ REG(0x3FCDF000)
#define FLASH ((const volatile uint32_t *)0x3C000000)

__asm__(".section .table, \"ax\"\n.option push\n.option norvc\n.option norelax\n"
        "li sp, 0x3FCDE700\nj boot\n"
        ".org 0x50\nj delay\n.org 0x12C\nj write\nj read\n.org 0x140\nj unlock\n.org 0x588\nj set_mhz\n"
        ".option pop\n.text");

static void say(const char *text)
{
    while (*text) {
        REG(0x60000000) = *text++;
    }
}

static uint32_t cycles(void)
{
    uint32_t count;
    __asm__ volatile(".option push\n.option arch, +zicsr\ncsrr %0, 0x7E2\n.option pop" : "=r"(count));
    return count;
}

void delay(uint32_t microseconds)
{
    for (uint32_t start = cycles(); cycles() - start < microseconds * MHZ;) {
    }
}

void set_mhz(uint32_t mhz)
{
    MHZ = mhz;
}

int unlock(void)
{
    do {
        SPI(0) = 1u << 27;
    } while (SPI(0x2C) & 1);
    return 0;
}

int read(uint32_t address, uint32_t *words, uint32_t bytes)
{
    unlock();
    for (uint32_t at = 0; at < bytes; at += 4) {
        if (at % 64 == 0) {
            SPI(4) = address + at;
            SPI(0) = 1u << 31;
        }
        *words++ = SPI(0x58 + at % 64);
    }
    return 0;
}

int write(uint32_t address, const uint32_t *words, uint32_t bytes)
{
    for (uint32_t at = 0; at < bytes; at += 4) {
        unlock();
        SPI(0) = 1u << 30;
        SPI(0x58) = *words++;
        SPI(4) = 4u << 24 | (address + at);
        SPI(0) = 1u << 25;
    }
    return unlock();
}

/* The image's digest follows its `words`. */
static int is_sound(uint32_t words)
{
    const uint32_t padded = (words + 18) & ~15u, bits = 32 * words;
    const uint32_t length = bits << 24 | (bits & 0xFF00) << 8 | (bits >> 8 & 0xFF00) | bits >> 24;
    for (uint32_t at = 0; at < padded; at++) {
        SHA(0x80 + at % 16 * 4) = at < words ? FLASH[at] : at == words ? 0x80 : at == padded - 1 ? length : 0;
        if (at % 16 == 15) {
            SHA(at == 15 ? 0x10 : 0x14) = 1;
        }
    }
    for (uint32_t at = 0; at < 8; at++) {
        if (SHA(0x40 + 4 * at) != FLASH[words + at]) {
            return 0;
        }
    }
    return 1;
}

void boot(void)
{
    REG(0x60000014) = 347;
    REG(0x60000078) = 0x03700000;
    MHZ = 20;
    for (uint32_t page = 0; page < 8; page++) {
        REG(0x600C5000 + 4 * page) = page;
    }
    uint32_t at = 6;
    for (uint32_t segments = FLASH[0] >> 8 & 255; segments > 0; segments--) {
        volatile uint32_t *to = (volatile uint32_t *)FLASH[at++];
        for (uint32_t words = FLASH[at++] / 4; words > 0; words--) {
            *to++ = FLASH[at++];
        }
    }
    if (is_sound((at | 3) + 1)) {
        say("a small ROM\n");
        ((void (*)(void))FLASH[1])();
    }
    for (;;) {
    }
}

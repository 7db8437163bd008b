/* A meter for tests on the host: the real firmware on a board with a virtual clock, a key matrix, the
 * display's end of the four data lines, and an EEPROM that can lose power. It answers the virtual AVR's
 * commands (press, release, wait, screen, scanning), and these:
 *
 *     say LINE        type a line on the serial port; the answer has '|' for each end of line
 *     cut N VALUE     the power fails in the Nth EEPROM write from now, which leaves VALUE in its byte
 *     wear ADDRESS    this byte of the EEPROM no longer changes
 *     writes          how often each address has been written
 *
 * The one argument is the EEPROM's file. A power cycle is a new process. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hhv_app.h"
#include "hhv_hal.h"
#include "handheld_pins.h"

static const uint8_t lcd_pins[] = {HANDHELD_LCD_PINS}, rows[] = {HANDHELD_ROW_PINS}, columns[] = {HANDHELD_COLUMN_PINS};
static const char labels[] = "123A456B789C*0#D";

static uint64_t now_us;
static hhv_pin_mode modes[256];
static bool levels[256], closed[16];

static uint8_t lcd_memory[256], lcd_address, lcd_byte;
static bool four_bits, half_sent;

static const char *eeprom_path;
static uint8_t eeprom[HHV_EEPROM_BYTES];
static unsigned write_counts[HHV_EEPROM_BYTES], writes_until_cut, torn_value, worn_address = HHV_EEPROM_BYTES;

static const char *typed = "";

uint32_t hhv_hal_millis(void) { return (uint32_t)(now_us / 1000); }
uint32_t hhv_hal_micros(void) { return (uint32_t)now_us; }
void hhv_hal_delay_us(uint16_t microseconds) { now_us += microseconds; }
void hhv_hal_idle(void) { now_us += 1000; }
void hhv_hal_watchdog_begin(void) {}
void hhv_hal_watchdog_feed(void) {}
void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format) { (void)baud, (void)format; }
void hhv_hal_uart_drain(void) {}
int hhv_hal_uart_read(void) { return *typed ? *typed++ : -1; }
uint8_t hhv_hal_eeprom_read(uint16_t address) { return eeprom[address]; }
void hhv_hal_pin_mode(uint8_t pin, hhv_pin_mode mode) { modes[pin] = mode; }

static bool listening;

void hhv_hal_uart_write(uint8_t byte)
{
    if (listening && byte != '\r') putchar(byte == '\n' ? '|' : byte);
}

/* Only a commit or a power cut reaches the file, so a forgotten commit loses data, as on an ESP32. */
void hhv_hal_eeprom_commit(void)
{
    FILE *file = fopen(eeprom_path, "wb");
    if (!file || fwrite(eeprom, sizeof eeprom, 1, file) != 1 || fclose(file)) abort();
}

void hhv_hal_eeprom_write(uint16_t address, uint8_t value)
{
    if (eeprom[address] == value || address == worn_address) return;
    write_counts[address]++;
    if (writes_until_cut && --writes_until_cut == 0) {
        eeprom[address] = torn_value > 255 ? value : (uint8_t)torn_value;
        hhv_hal_eeprom_commit();
        puts("dead");
        fflush(stdout);
        _Exit(0);
    }
    eeprom[address] = value;
}

static bool is_high(uint8_t pin) { return modes[pin] != HHV_PIN_OUTPUT || levels[pin]; }

static void take_nibble(void)
{
    for (int line = 5; line >= 2; line--) lcd_byte = (uint8_t)(lcd_byte << 1 | is_high(lcd_pins[line]));
    if (!four_bits) {
        four_bits = (lcd_byte & 15) == 2;
    } else if ((half_sent = !half_sent)) {
        return;
    } else if (is_high(lcd_pins[0])) {
        lcd_memory[lcd_address++] = lcd_byte;
    } else if (lcd_byte >= 0x40) {
        lcd_address = lcd_byte;
    }
}

void hhv_hal_pin_write(uint8_t pin, bool high)
{
    if (pin == lcd_pins[1] && levels[pin] && !high) take_nibble();
    levels[pin] = high;
}

/* Current finds its way through any chain of closed keys, as it does in a matrix without diodes. */
bool hhv_hal_pin_read(uint8_t pin)
{
    bool low[256] = {false};
    for (int row = 0; row < 4; row++) low[rows[row]] = !is_high(rows[row]);
    for (int step = 0; step < 16 * 4; step++) {
        const uint8_t row = rows[step / 4 % 4], column = columns[step % 4];
        if (closed[step % 16]) low[row] = low[column] = low[row] || low[column];
    }
    return modes[pin] == HHV_PIN_PULLUP && !low[pin];
}

static void run(unsigned milliseconds)
{
    for (const uint64_t end = now_us + 1000u * milliseconds; now_us < end;) hhv_loop();
}

static void print_hex(unsigned from, unsigned count)
{
    while (count--) printf("%02x", lcd_memory[from++]);
}

int main(int argc, char **argv)
{
    eeprom_path = argv[argc - 1];
    memset(eeprom, 0xFF, sizeof eeprom);
    FILE *file = fopen(eeprom_path, "rb");
    if (file && (fread(eeprom, sizeof eeprom, 1, file) != 1 || fclose(file))) abort();
    hhv_setup();
    for (char line[256], key; fgets(line, sizeof line, stdin); puts(""), fflush(stdout)) {
        unsigned number;
        if (sscanf(line, "press %c", &key) == 1 || sscanf(line, "release %c", &key) == 1) {
            closed[strchr(labels, key) - labels] = line[0] == 'p';
        } else if (sscanf(line, "wait %u", &number) == 1) {
            run(number);
        } else if (!strcmp(line, "scanning\n")) {
            putchar('1');
        } else if (!strcmp(line, "screen\n")) {
            print_hex(0x80, 16), print_hex(0xC0, 16), print_hex(0x50, 8);
        } else if (!strncmp(line, "say ", 4)) {
            typed = line + 4, listening = true;
            run(100);
            typed = "", listening = false;
        } else if (!strcmp(line, "writes\n")) {
            for (number = 0; number < HHV_EEPROM_BYTES; number++) printf("%u ", write_counts[number]);
        } else if (sscanf(line, "cut %u %u", &writes_until_cut, &torn_value) != 2 &&
                   sscanf(line, "wear %u", &worn_address) != 1) {
            abort();
        }
    }
    return 0;
}

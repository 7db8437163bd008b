/* The handheld meter's parts: simavr's HD44780 model and a 4 x 4 key matrix.
 *
 *     press KEY, release KEY   close or open a key's contact
 *     scanning                 1 once the firmware has scanned the keys since the last reset, but 0 while it saves
 *     screen                   the 32 cells and then the user-defined character 2, in hex
 *     overruns                 how many bytes the display was sent while it was busy
 *     hang                     send the firmware into an endless loop
 */
#define _GNU_SOURCE

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <avr_ioport.h>
#include <hd44780.h>

#include "eeprom.h"
#include "parts.h"

#define SIDE 4
#define COLUMNS 16
#define SECOND_LINE 0x40
#define GLYPH_MEMORY_BYTES 64
#define GLYPH_ROWS 8
#define REDRAWS_WITHIN_SECONDS 0.02

typedef struct {
    char port;
    int bit;
} pin;

/* The wiring of docs/handheld.md by the chip's own pin names, so the firmware is checked against it. */
typedef struct {
    char lcd_port; /* RS, E and D4 to D7 are its bits 0 to 5 */
    pin rows[SIDE];
    pin columns[SIDE];
} wiring;

static const wiring uno = {'C', {{'B', 1}, {'B', 0}, {'D', 7}, {'D', 6}}, {{'D', 5}, {'D', 4}, {'D', 3}, {'D', 2}}};
static const wiring mega = {'F', {{'H', 6}, {'H', 5}, {'H', 4}, {'H', 3}}, {{'E', 3}, {'G', 5}, {'E', 5}, {'E', 4}}};
static const char labels[] = "123A456B789C*0#D";

static const wiring *wires;
static hd44780_t lcd;
static unsigned overruns;
static bool closed[SIDE * SIDE];
static uint64_t column_reads;

/* The display model narrates on stdout, which is the control channel. This lets only the answers through. */
static ssize_t filter_line(void *unused, const char *line, size_t size)
{
    if (!memmem(line, size, "hd44780_", 8) && !memmem(line, size, "LCD: ", 5)) {
        return write(STDOUT_FILENO, line, size);
    }
    overruns += memmem(line, size, "BUSY", 4) != NULL;
    return (ssize_t)size;
}

static avr_io_t *find_io(avr_t *avr, const char *kind, char port)
{
    avr_io_t *io = avr->io_port;
    while (strcmp(io->kind, kind) != 0 || (port && ((avr_ioport_t *)io)->name != port)) {
        io = io->next;
    }
    return io;
}

static bool is_driven_low(avr_t *avr, pin line)
{
    const avr_ioport_t *port = (avr_ioport_t *)find_io(avr, "port", line.port);
    return (avr->data[port->r_ddr] & ~avr->data[port->r_port]) >> line.bit & 1;
}

/* A column is high through its pull-up, unless a closed key joins it to a row that is driven low. */
static uint8_t read_columns(avr_t *avr, avr_io_addr_t address, void *param)
{
    const avr_ioport_t *port = param;
    column_reads++;
    uint8_t levels = avr->data[port->r_port];
    for (int key = 0; key < SIDE * SIDE; key++) {
        const pin column = wires->columns[key % SIDE];
        if (closed[key] && column.port == port->name && is_driven_low(avr, wires->rows[key / SIDE])) {
            levels &= (uint8_t) ~(1 << column.bit);
        }
    }
    return levels;
}

void parts_attach(avr_t *avr)
{
    stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = filter_line});
    setvbuf(stdout, NULL, _IOLBF, 0);
    wires = strcmp(avr->mmcu, "atmega2560") == 0 ? &mega : &uno;

    static const int lcd_lines[] = {IRQ_HD44780_RS, IRQ_HD44780_E,  IRQ_HD44780_D4,
                                    IRQ_HD44780_D5, IRQ_HD44780_D6, IRQ_HD44780_D7};
    hd44780_init(avr, &lcd, COLUMNS, 2);
    for (int bit = 0; bit < 6; bit++) {
        avr_connect_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(wires->lcd_port), bit), lcd.irq + lcd_lines[bit]);
    }
    /* simavr lets a pull-up win over whatever is wired to the pin, so the matrix answers the reads itself. */
    for (int column = 0; column < SIDE; column++) {
        const avr_ioport_t *port = (avr_ioport_t *)find_io(avr, "port", wires->columns[column].port);
        avr->io[AVR_DATA_TO_IO(port->r_pin)].r.c = read_columns;
    }
}

void parts_reset(avr_t *avr)
{
    column_reads = 0;
    /* The timer that would have ended it is gone. */
    hd44780_set_flag(&lcd, HD44780_FLAG_BUSY, 0);
}

static void print_screen(void)
{
    const bool on = hd44780_get_flag(&lcd, HD44780_FLAG_D) && hd44780_get_flag(&lcd, HD44780_FLAG_N);
    for (int cell = 0; cell < 2 * COLUMNS; cell++) {
        printf("%02x", on ? lcd.vram[cell / COLUMNS * SECOND_LINE + cell % COLUMNS] : ' ');
    }
    /* simavr 1.6 keeps the user-defined characters from 0x40 on, and later versions from 0x80 on. */
    const int glyphs = sizeof lcd.vram >= 0x80 + GLYPH_MEMORY_BYTES ? 0x80 : 0x40;
    for (int row = 0; row < GLYPH_ROWS; row++) {
        printf("%02x", lcd.vram[glyphs + 2 * GLYPH_ROWS + row]);
    }
    puts("");
}

static void hang(avr_t *avr)
{
    static const uint8_t jump_to_itself[] = {0xFF, 0xCF};
    avr->pc = avr->reset_pc - sizeof jump_to_itself;
    memcpy(avr->flash + avr->pc, jump_to_itself, sizeof jump_to_itself);
    avr->state = cpu_Running;
    puts("ok");
}

bool parts_command(avr_t *avr, const char *command, const char *argument)
{
    const char *key = strlen(argument) == 1 ? strchr(labels, argument[0]) : NULL;
    if (key && (!strcmp(command, "press") || !strcmp(command, "release"))) {
        closed[key - labels] = !strcmp(command, "press");
        puts("ok");
    } else if (!strcmp(command, "scanning")) {
        puts(column_reads > SIDE * SIDE && !eeprom_was_busy(avr, REDRAWS_WITHIN_SECONDS) ? "1" : "0");
    } else if (!strcmp(command, "screen")) {
        print_screen();
    } else if (!strcmp(command, "overruns")) {
        printf("%u\n", overruns);
    } else if (!strcmp(command, "hang")) {
        hang(avr);
    } else {
        return false;
    }
    return true;
}

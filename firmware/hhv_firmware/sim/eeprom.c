#define _GNU_SOURCE

#include "eeprom.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <avr_eeprom.h>

#define WRITE_SECONDS 0.0034

static avr_eeprom_t *eeprom;
static avr_io_write_t write_control_register;
static int file = -1;

static uint16_t cell;
static avr_cycle_count_t busy_until;
static int writes_until_cut;
static bool wants_cut;

static struct {
    uint16_t address;
    uint8_t value;
} writes[1024];
static size_t write_count;

static void save(void)
{
    if (file >= 0 && pwrite(file, eeprom->eeprom, eeprom->size, 0) < 0) {
        err(1, "cannot save the EEPROM");
    }
}

static avr_cycle_count_t end_write(avr_t *avr, avr_cycle_count_t when, void *unused)
{
    avr_regbit_clear(avr, eeprom->eepe);
    return 0;
}

static void begin_write(avr_t *avr)
{
    cell = (uint16_t)((avr->data[eeprom->r_eearh] << 8 | avr->data[eeprom->r_eearl]) % eeprom->size);
    if (write_count < sizeof writes / sizeof *writes) {
        writes[write_count].address = cell;
        writes[write_count++].value = eeprom->eeprom[cell];
    }
    save();
    const avr_cycle_count_t cycles = (avr_cycle_count_t)(WRITE_SECONDS * avr->frequency);
    busy_until = avr->cycle + cycles;
    avr_regbit_set(avr, eeprom->eepe);
    avr_cycle_timer_register(avr, cycles, end_write, NULL);
    wants_cut = writes_until_cut > 0 && --writes_until_cut == 0;
}

/* simavr's own handler writes at once. A busy chip neither reads nor starts another write. */
static void on_control(avr_t *avr, avr_io_addr_t address, uint8_t value, void *param)
{
    if (avr_regbit_get(avr, eeprom->eepe)) {
        return;
    }
    const bool writing = avr_regbit_get(avr, eeprom->eempe) && (value >> eeprom->eepe.bit & 1);
    write_control_register(avr, address, value, param);
    if (writing) {
        begin_write(avr);
    }
}

void eeprom_attach(avr_t *avr)
{
    avr_io_t *io = avr->io_port;
    while (strcmp(io->kind, "eeprom") != 0) {
        io = io->next;
    }
    eeprom = (avr_eeprom_t *)io;
    write_control_register = avr->io[AVR_DATA_TO_IO(eeprom->r_eecr)].w.c;
    avr->io[AVR_DATA_TO_IO(eeprom->r_eecr)].w.c = on_control;
}

void eeprom_interrupt(avr_t *avr, bool is_power_cut)
{
    if (is_power_cut && avr_regbit_get(avr, eeprom->eepe)) {
        eeprom->eeprom[cell] = 0xFF;
        save();
    }
    avr_regbit_clear(avr, eeprom->eepe);
    busy_until = 0;
    wants_cut = false;
}

bool eeprom_wants_cut(void)
{
    return wants_cut;
}

bool eeprom_was_busy(const avr_t *avr, double within_seconds)
{
    return busy_until && avr->cycle < busy_until + (avr_cycle_count_t)(within_seconds * avr->frequency);
}

static void keep_in(const char *path)
{
    if (file >= 0) {
        close(file);
    }
    file = open(path, O_RDWR | O_CREAT, 0666);
    const off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    if ((size == 0 || size == eeprom->size) && pread(file, eeprom->eeprom, (size_t)size, 0) == size) {
        save();
        puts("ok");
        return;
    }
    close(file);
    file = -1;
    printf("error: %s is not a writable EEPROM image of %u bytes\n", path, eeprom->size);
}

bool eeprom_command(const char *command, const char *argument)
{
    if (!strcmp(command, "eeprom")) {
        keep_in(argument);
    } else if (!strcmp(command, "cut") && atoi(argument) > 0) {
        writes_until_cut = atoi(argument);
        puts("ok");
    } else if (!strcmp(command, "writes")) {
        for (size_t index = 0; index < write_count; index++) {
            printf("%u:%u ", writes[index].address, writes[index].value);
        }
        write_count = 0;
        puts("");
    } else {
        return false;
    }
    return true;
}

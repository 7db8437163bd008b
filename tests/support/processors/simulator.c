/* Runs driver.c on an AVR in libsimavr: simulator CHIP IMAGE.bin
 * It reads rows.bin and writes answers.bin, calls.txt (each call's cycles and stack bytes) and profile.txt
 * (the cycles spent at each address). */
#include <simavr/sim_avr.h>
#include <simavr/sim_io.h>
#include <stdio.h>
#include <stdlib.h>

/* The registers of port_avr.h, as data addresses. */
enum { MARK = 0x3E, DATA = 0x4A, MORE_ROWS = 0x4B };
/* The driver marks four moments for each row: two with nothing between them, then two around the call. */
enum { MARKS_PER_ROW = 4 };
enum { MAX_FLASH = 4 << 20, MAX_CYCLES_PER_CALL = 200000000 };

static FILE *rows, *answers, *calls;
static avr_cycle_count_t marks[MARKS_PER_ROW];
static unsigned marks_seen, stack_before, stack_lowest;
static int finished;
static unsigned char image[MAX_FLASH];
static unsigned long long cycles_at[MAX_FLASH / 2];

static unsigned stack_pointer(const avr_t *avr)
{
    return avr->data[R_SPL] | avr->data[R_SPH] << 8;
}

static uint8_t on_read(avr_t *avr, avr_io_addr_t address, void *unused)
{
    int byte = getc(rows);

    return address == DATA ? (uint8_t)byte : ungetc(byte, rows) != EOF;
}

static void on_write(avr_t *avr, avr_io_addr_t address, uint8_t byte, void *unused)
{
    if (address == DATA) {
        putc(byte, answers);
    } else if (address == MORE_ROWS) {
        finished = 1;
    } else {
        marks[marks_seen++] = avr->cycle;
        if (marks_seen == MARKS_PER_ROW) {
            unsigned long long cycles = (marks[3] - marks[2]) - (marks[1] - marks[0]);

            fprintf(calls, "%llu %u\n", cycles, stack_before - stack_lowest);
            marks_seen = 0;
        }
        stack_before = stack_lowest = stack_pointer(avr);
    }
}

/* An `out` to the stack pointer's high byte, which leaves the pointer half set until the low byte follows. */
static int sets_stack_high_byte(avr_flashaddr_t address)
{
    return ((image[address] | image[address + 1] << 8) & 0xFE0F) == 0xBE0E;
}

int main(int count, char **arguments)
{
    avr_t *avr = avr_make_mcu_by_name(arguments[1]);
    size_t size = fread(image, 1, sizeof image, fopen(arguments[2], "rb"));
    FILE *profile = fopen("profile.txt", "w");
    unsigned unsettled = 0;

    rows = fopen("rows.bin", "rb");
    answers = fopen("answers.bin", "wb");
    calls = fopen("calls.txt", "w");
    if (size > avr->flashend) {
        avr->flashend = MAX_FLASH - 1;
    }
    avr_init(avr);
    avr_loadcode(avr, image, (uint32_t)size, 0);
    avr_register_io_read(avr, DATA, on_read, NULL);
    avr_register_io_read(avr, MORE_ROWS, on_read, NULL);
    avr_register_io_write(avr, DATA, on_write, NULL);
    avr_register_io_write(avr, MORE_ROWS, on_write, NULL);
    avr_register_io_write(avr, MARK, on_write, NULL);

    while (!finished) {
        avr_flashaddr_t address = avr->pc;
        avr_cycle_count_t before = avr->cycle;
        int in_call = marks_seen == MARKS_PER_ROW - 1;
        int state = avr_run(avr);

        if (state != cpu_Running || (in_call && !avr->pc) || avr->cycle - marks[0] > MAX_CYCLES_PER_CALL) {
            fprintf(stderr, "The program crashed or hung at address 0x%x.\n", address);
            return EXIT_FAILURE;
        }
        if (in_call && marks_seen) {
            cycles_at[address / 2] += avr->cycle - before;
            unsettled = sets_stack_high_byte(address) ? 2 : unsettled - (unsettled > 0);
            if (!unsettled && stack_pointer(avr) < stack_lowest) {
                stack_lowest = stack_pointer(avr);
            }
        }
    }
    for (size_t word = 0; word < size / 2; word++) {
        if (cycles_at[word]) {
            fprintf(profile, "%zu %llu\n", 2 * word, cycles_at[word]);
        }
    }
    return EXIT_SUCCESS;
}

/* A virtual Arduino: simavr in real time, with its UARTs on pseudo-terminals.
 *
 *     avr_board CHIP BOOT_ADDRESS BOOTLOADER.bin SKETCH.bin [COMMAND...]
 *
 * It prints the name of the USB side's port, then answers each line of stdin with one line, and ends when stdin does.
 * libsimavr is GPL, so this is a separate program that is built on the user's machine. */
#define _GNU_SOURCE

#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <avr_watchdog.h>
#include <sim_avr.h>

#include "eeprom.h"
#include "parts.h"
#include "uart_wire.h"

#define CLOCK_HZ 16e6
#define MCUSR 0x54
#define WDTCSR 0x60
#define PORTH 0x102 /* its bit 0 is a Mega's pin 17 */
#define POWER_ON_FLAG 0x01
#define RESET_PIN_FLAG 0x02
#define RAM_PAINT 0xA5

#define START_UP_SECONDS 0.065 /* the fuses hold the chip in reset for this long */
#define BUSY_NAP_SECONDS 0.0001
#define IDLE_NAP_SECONDS 0.005
#define BUSY_FOR_SECONDS 0.05
#define SLICE_SECONDS 0.005 /* the most that runs between two looks at the port */
#define INPUT_LAG_SECONDS 0.02
/* A real Optiboot blinks before it listens, so it is there for longer than the one built without that. */
#define WAITING_BOOTLOADER_SPEED (2.0 / 3.0)

enum { USB, BUS, MAX_WIRES };
#define EACH_WIRE(wire) for (uart_wire *wire = wires; wire < wires + wire_count; wire++)

static avr_t *avr;
static uart_wire wires[MAX_WIRES] = {[BUS] = {.driver_enable = {.reg = PORTH, .bit = 0, .mask = 1}}};
static int wire_count;
static bool was_reset;
static uint8_t reset_cause;

static double speed = 1;
static double clock_time; /* the wall time that the chip has reached */
static double last_traffic;
static avr_cycle_count_t wait_until; /* the end of a `wait` command, or 0 */

static double wall_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void load(const char *path, uint32_t address)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        err(1, "cannot read %s", path);
    }
    if (fread(avr->flash + address, 1, avr->flashend + 1 - address, file) == 0 && ferror(file)) {
        err(1, "cannot read %s", path);
    }
    fclose(file);
}

static void on_reset(avr_io_t *io)
{
    was_reset = true;
}

static void after_reset(void)
{
    EACH_WIRE(wire) {
        wire_after_reset(wire);
    }
    /* A reset clears the input registers, and simavr would then ignore a pull-up as no change. */
    for (avr_io_t *io = avr->io_port; io; io = io->next) {
        for (int pin = 0; pin < 8 && !strcmp(io->kind, "port"); pin++) {
            io->irq[pin].flags |= IRQ_FLAG_INIT;
        }
    }
    was_reset = false;
    parts_reset(avr);
}

/* Whatever the cause, the fuses start the chip in its bootloader. */
static void reset(uint8_t cause)
{
    eeprom_interrupt(avr, cause == POWER_ON_FLAG);
    avr_reset(avr);
    avr->data[MCUSR] = reset_cause = cause;
    if (cause == POWER_ON_FLAG) {
        memset(avr->data + avr->ioend + 1, RAM_PAINT, (size_t)(avr->ramend - avr->ioend));
    }
    clock_time = wall_time() + START_UP_SECONDS / speed;
    EACH_WIRE(wire) {
        wire_drop(wire);
    }
    after_reset();
}

static void mend_simavr(void)
{
    static uint8_t watchdog_settings;
    EACH_WIRE(wire) {
        wire_mend(wire);
    }
    /* It keeps the old timeout when a running watchdog's is changed, as Optiboot does to start the sketch. */
    if (watchdog_settings != avr->data[WDTCSR]) {
        watchdog_settings = avr->data[WDTCSR];
        avr_ioctl(avr, AVR_IOCTL_WATCHDOG_RESET, NULL);
    }
}

static bool is_halted(void)
{
    bool blank = avr->flash[0] == 0xFF && avr->flash[1] == 0xFF;
    return (blank && (avr->pc < avr->reset_pc || wires[USB].port.openers == 0)) ||
           avr->state == cpu_Done || avr->state == cpu_Crashed;
}

static avr_cycle_count_t end_sleep(avr_t *chip, avr_cycle_count_t when, void *unused)
{
    return 0;
}

static void run_until(double time)
{
    bool waiting_bootloader =
        reset_cause == RESET_PIN_FLAG && avr->pc >= avr->reset_pc && clock_time > last_traffic + BUSY_FOR_SECONDS;
    double cycles_per_second = CLOCK_HZ * speed * (waiting_bootloader ? WAITING_BOOTLOADER_SPEED : 1);
    double seconds = time - clock_time < SLICE_SECONDS / speed ? time - clock_time : SLICE_SECONDS / speed;
    avr_cycle_count_t start = avr->cycle, end = start + 1 + (avr_cycle_count_t)(seconds * cycles_per_second);
    if (wait_until && wait_until < end) {
        end = wait_until;
    }
    mend_simavr();
    /* A sleeping chip jumps to its next timer, which would otherwise lie beyond the end. */
    avr_cycle_timer_register(avr, end - start, end_sleep, NULL);
    while (avr->cycle < end) {
        if (is_halted()) {
            avr->cycle = end;
            break;
        }
        avr_run(avr);
        if (was_reset) {
            after_reset();
        }
        if (eeprom_wants_cut()) {
            reset(POWER_ON_FLAG);
            return;
        }
    }
    clock_time += (double)(avr->cycle - start) / cycles_per_second;
}

static unsigned untouched_ram(void)
{
    unsigned longest = 0, run = 0;
    for (unsigned address = avr->ioend + 1u; address <= avr->ramend; address++) {
        run = avr->data[address] == RAM_PAINT ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static void run_command(char *line)
{
    char *argument = line + strcspn(line, " ");
    if (*argument) {
        *argument++ = '\0';
    }
    if (!strcmp(line, "reset") || !strcmp(line, "power")) {
        reset(!strcmp(line, "reset") ? RESET_PIN_FLAG : POWER_ON_FLAG);
        puts("ok");
    } else if (!strcmp(line, "wait") && atof(argument) >= 0) {
        wait_until = avr->cycle + 1 + (avr_cycle_count_t)(atof(argument) * CLOCK_HZ / 1000);
    } else if (!strcmp(line, "speed") && atof(argument) > 0) {
        speed = atof(argument);
        clock_time = wall_time();
        puts("ok");
    } else if (!strcmp(line, "free")) {
        printf("%u\n", untouched_ram());
    } else if (!strcmp(line, "cycles")) {
        printf("%llu\n", (unsigned long long)avr->cycle);
    } else if (!strcmp(line, "bus") && wire_count > BUS) {
        puts(wires[BUS].port.name);
    } else if (!eeprom_command(line, argument) && !parts_command(avr, line, argument)) {
        printf("error: no command '%s'\n", line);
    }
}

static void take_command(void)
{
    char line[4096];
    if (!fgets(line, sizeof line, stdin)) {
        exit(0);
    }
    line[strcspn(line, "\n")] = '\0';
    run_command(line);
}

static void take_input(uart_wire *wire, double now)
{
    wire_take(wire, now);
    if (clock_time >= now + SLICE_SECONDS) { /* lost during a reset */
        wire_drop(wire);
    }
    last_traffic = now;
    /* On a busy machine the chip falls behind. It gives up that time, so that it does not time out on the host. */
    if (clock_time < now - INPUT_LAG_SECONDS) {
        clock_time = now;
    }
}

static void wait_for_host(void)
{
    double now = wall_time();
    double nap = now < last_traffic + BUSY_FOR_SECONDS || wait_until ? BUSY_NAP_SECONDS : IDLE_NAP_SECONDS;
    struct timespec timeout = {.tv_nsec = clock_time < now - SLICE_SECONDS / speed ? 0 : (long)(nap * 1e9)};
    struct pollfd sources[1 + 2 * MAX_WIRES] = {{.fd = STDIN_FILENO, .events = wait_until ? 0 : POLLIN}};
    struct pollfd *const openings = sources + 1, *const inputs = openings + wire_count;
    for (int index = 0; index < wire_count; index++) {
        const uart_wire *const wire = &wires[index];
        openings[index] = (struct pollfd){.fd = wire->port.events, .events = POLLIN};
        inputs[index] = (struct pollfd){.fd = wire->port.data, .events = POLLIN};
        if (wire->incoming_next < wire->incoming_count) {
            inputs[index].fd = -1;
        }
    }
    ppoll(sources, 1 + 2 * (nfds_t)wire_count, &timeout, NULL);
    for (int index = 0; index < wire_count; index++) {
        /* Only the USB bridge is wired to the reset pin. */
        if (openings[index].revents && serial_port_was_opened(&wires[index].port) && index == USB) {
            reset(RESET_PIN_FLAG);
        }
        if (inputs[index].revents) {
            take_input(&wires[index], wall_time());
        }
    }
    if (sources[0].revents) {
        take_command();
    }
}

static void serve(void)
{
    for (;;) {
        wait_for_host();
        double now = wall_time();
        if (clock_time < now - 1) {
            clock_time = now - 1;
        }
        if (clock_time < now) {
            run_until(now);
        }
        EACH_WIRE(wire) {
            wire_feed(wire, clock_time);
            if (wire_flush(wire)) {
                last_traffic = now;
            }
        }
        if (wait_until && avr->cycle >= wait_until) {
            wait_until = 0;
            puts("ok");
        }
    }
}

static void no_sleep(avr_t *chip, avr_cycle_count_t cycles)
{
}

/* simavr's own logger would write into the control channel. */
static void no_log(avr_t *chip, const int level, const char *format, va_list arguments)
{
}

int main(int argc, char **argv)
{
    static avr_io_t reset_watcher = {.kind = "board", .reset = on_reset};
    setvbuf(stdout, NULL, _IOLBF, 0);
    setvbuf(stdin, NULL, _IONBF, 0);
    avr_global_logger_set(no_log);
    if (argc < 5 || !(avr = avr_make_mcu_by_name(argv[1]))) {
        errx(2, "usage: avr_board CHIP BOOT_ADDRESS BOOTLOADER.bin SKETCH.bin [COMMAND...]");
    }
    avr_init(avr);
    avr->frequency = (uint32_t)CLOCK_HZ;
    avr->sleep = no_sleep;
    avr->codeend = avr->flashend;
    avr->reset_pc = (avr_flashaddr_t)strtoul(argv[2], NULL, 0);
    load(argv[4], 0);
    load(argv[3], avr->reset_pc);
    while (wire_count < MAX_WIRES && wire_attach(&wires[wire_count], avr, (char)('0' + wire_count))) {
        wire_count++;
    }
    eeprom_attach(avr);
    avr_register_io(avr, &reset_watcher);
    parts_attach(avr);
    reset(POWER_ON_FLAG);

    puts(wires[USB].port.name);
    for (int index = 5; index < argc; index++) {
        run_command(argv[index]);
    }
    clock_time = wall_time();
    serve();
}

/* Runs the firmware on the bench board. Each line of stdin, "COMMAND NUMBER [HEX]", gets a line back. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_hal.h"
#include "hhv_app.h"

static void print_hex(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        printf("%02x", bytes[i]);
    }
}

int main(void)
{
    static char line[8192], command[16], hex[8192];
    static uint8_t bytes[4096];
    bench_new();
    while (fgets(line, sizeof line, stdin)) {
        uint64_t number = 0;
        size_t count = 0;
        hex[0] = '\0';
        sscanf(line, "%15s %" SCNu64 " %8191s", command, &number, hex);
        while (sscanf(hex + 2 * count, "%2" SCNx8, &bytes[count]) == 1) {
            count++;
        }
        if (!strcmp(command, "queue")) {
            bench_queue(bytes, count, (uint32_t)number);
        } else if (!strcmp(command, "run")) {
            bench.sent_count = 0;
            const uint64_t start = bench.now_us;
            bench_run((uint32_t)number);
            printf("%" PRIu64 " ", bench.sent_count ? bench.first_sent_us - start : 0);
            print_hex(bench.sent, bench.sent_count);
        } else if (!strcmp(command, "skip")) {
            bench_skip(number);
        } else if (!strcmp(command, "reset")) {
            bench.inputs_are_low = number != 0;
            bench_reset();
        } else if (!strcmp(command, "echo")) {
            bench.echoes = number != 0;
        } else if (!strcmp(command, "sleep-on")) {
            bench.sleeps_on = number != 0;
        } else if (!strcmp(command, "damage")) {
            hhv_report_damage();
        } else if (!strcmp(command, "wear")) {
            bench.eeprom_is_worn = number != 0;
        } else if (!strcmp(command, "eeprom")) {
            memcpy(bench.eeprom, bytes, count);
            printf("%u ", bench.eeprom_writes);
            print_hex(bench.eeprom, sizeof bench.eeprom);
        } else if (!strcmp(command, "line")) {
            printf("%" PRIu32 " %d", bench.baud, (int)bench.format);
        } else {
            abort();
        }
        puts("");
        fflush(stdout);
    }
    return 0;
}

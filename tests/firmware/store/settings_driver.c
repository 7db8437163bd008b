/* Each line of stdin is "CUT TORN SAVES EEPROM": the board starts on that EEPROM, in hex, and then each of SAVES,
 * "m" or "c", stores settings full of that place's number. The power fails in write CUT, if that is not 0, and leaves
 * TORN in its byte. The answer is whether it failed, then the EEPROM and both payloads after another start. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hhv_hal.h"
#include "hhv_settings.h"

static uint8_t eeprom[HHV_SETTINGS_END];
static unsigned writes_until_cut, torn;
static jmp_buf power_cut;

uint8_t hhv_hal_eeprom_read(uint16_t address) { return eeprom[address]; }
void hhv_hal_eeprom_commit(void) {}

void hhv_hal_eeprom_write(uint16_t address, uint8_t value)
{
    if (eeprom[address] != value && writes_until_cut && --writes_until_cut == 0) {
        eeprom[address] = (uint8_t)torn;
        longjmp(power_cut, 1);
    }
    eeprom[address] = value;
}

static void print_hex(const uint8_t *bytes, size_t count)
{
    putchar(' ');
    while (count--) printf("%02x", *bytes++);
}

static void print_settings(hhv_settings_owner owner, size_t size)
{
    uint8_t payload[HHV_METER_SETTINGS_BYTES];
    if (hhv_settings_load(owner, payload)) print_hex(payload, size);
    else printf(" none");
}

static void run(const char *saves)
{
    uint8_t payload[HHV_METER_SETTINGS_BYTES];
    hhv_settings_begin();
    for (int place = 0; saves[place]; place++) {
        memset(payload, place, sizeof payload);
        const hhv_settings_owner owner = saves[place] == 'm' ? HHV_METER_SETTINGS : HHV_CONTROLLER_SETTINGS;
        if (saves[place] != '-' && !hhv_settings_save(owner, payload)) abort();
    }
}

int main(void)
{
    static char saves[64], hex[2 * sizeof eeprom + 1];
    while (scanf("%u %u %63s %240s", &writes_until_cut, &torn, saves, hex) == 4) {
        for (size_t at = 0; at < sizeof eeprom; at++) {
            const char pair[] = {hex[2 * at], hex[2 * at + 1], '\0'};
            eeprom[at] = (uint8_t)strtoul(pair, NULL, 16);
        }
        if (setjmp(power_cut)) {
            printf("cut");
        } else {
            run(saves);
            printf("done");
        }
        writes_until_cut = 0;
        hhv_settings_begin();
        print_hex(eeprom, sizeof eeprom);
        print_settings(HHV_METER_SETTINGS, HHV_METER_SETTINGS_BYTES);
        print_settings(HHV_CONTROLLER_SETTINGS, HHV_CONTROLLER_SETTINGS_BYTES);
        puts("");
    }
    return 0;
}

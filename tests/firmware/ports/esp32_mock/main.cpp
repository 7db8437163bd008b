#include <cassert>

#include "Arduino.h"
#include "EEPROM.h"
#include "esp_task_wdt.h"
#include "hhv_hal.h"

void setup();
void loop();

static bool answers(Port &port, const std::string &line, const std::string &reply)
{
    port.outgoing.clear();
    port.incoming.assign(line.begin(), line.end());
    loop();
    return port.outgoing.find(reply) == 0;
}

int main()
{
#if ARDUINO_USB_CDC_ON_BOOT
    Serial.room = 0;
#endif
    setup();
    assert(watchdog_ms == 2000 && watchdog_tasks == 1);
    assert(answers(Serial0, "predict stumps 50 20\n", "25.000 MJ/kg dry"));
    assert(watchdog_feeds > 0);
#if ARDUINO_USB_CDC_ON_BOOT
    Serial.room = 100;
    assert(answers(Serial, "predict stumps 50 20\n", "25.000 MJ/kg dry"));
    // The host goes away in the middle of a long reply.
    uint32_t before = millis();
    assert(answers(Serial, "model wide\n", "name: wide") && Serial.room == 0);
    assert(millis() - before < 100);
    assert(answers(Serial0, "help\n", "info"));
#endif
    assert(hhv_hal_eeprom_read(1023) == 0xFF);
    hhv_hal_eeprom_write(1023, 7);
    hhv_hal_eeprom_commit();
    assert(EEPROM.stored.at(1023) == 7);
}

#include <cassert>

#include "Arduino.h"
#include "EEPROM.h"
#include "esp_task_wdt.h"
#include "hhv_hal.h"
#include "soc/uart_reg.h"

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

    // A commit that fails does not read back. If the store then cannot be opened, no number is given.
    EEPROM.commits = false;
    hhv_hal_eeprom_write(1023, 8);
    hhv_hal_eeprom_commit();
    assert(hhv_hal_eeprom_read(1023) == 7);
    EEPROM.opens = false;
    hhv_hal_eeprom_write(1023, 9);
    hhv_hal_eeprom_commit();
    assert(hhv_hal_eeprom_read(1023) == 0xFF);
    assert(answers(Serial0, "predict stumps 50 20\n", "error"));

    hhv_hal_bus_begin(19200, HHV_UART_8E1);
    Serial1.incoming.push_back('a');
    hhv_hal_bus_write(static_cast<uint8_t>(hhv_hal_bus_read()));
    assert(Serial1.outgoing == "a" && Serial1.rx_pin >= 0 && Serial1.tx_pin >= 0);
    assert(uart_conf0[0] & uart_conf0[1] & UART_ERR_WR_MASK);
}

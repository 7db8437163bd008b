#ifdef ARDUINO_ARCH_ESP32

#include <Arduino.h>
#include <EEPROM.h>
#include <esp_idf_version.h>
#include <esp_task_wdt.h>
#include <soc/uart_reg.h>

#include "hhv_app.h"
#include "hhv_hal.h"

// With native USB, Serial is the USB port and Serial0 is the UART. Both listen, and the last one heard gets
// the reply, so one image serves boards with and without a USB-to-serial chip.
#if ARDUINO_USB_CDC_ON_BOOT
#define UART Serial0
#else
#define UART Serial
#endif

static const uint32_t WATCHDOG_SECONDS = 2;
static const uint32_t USB_PATIENCE_MS = 50;
static const uint8_t RX_FIFO_BYTES = 1;
static const bool SENDING_ONLY = true; // or a flush may also discard what was received

// The bus is UART1. A WROVER module's memory takes the ESP32's usual pins for it.
#if CONFIG_IDF_TARGET_ESP32C3
static const int8_t BUS_RX_PIN = 6, BUS_TX_PIN = 7;
#else
static const int8_t BUS_RX_PIN = 25, BUS_TX_PIN = 26;
#endif
static const int8_t USUAL_PIN = -1;

static bool uart_started, bus_started;
static bool usb_host_present;

void hhv_hal_idle(void)
{
    // This also lets the idle task run, which the watchdog may be watching too.
    delay(1);
}

static void begin(HardwareSerial &uart, uint8_t number, bool &started, uint32_t baud, hhv_uart_format format,
                  int8_t rx_pin, int8_t tx_pin)
{
    static const uint32_t configs[] = {SERIAL_8N1, SERIAL_8E1, SERIAL_8O1, SERIAL_8N2};
    if (started) {
        uart.flush(SENDING_ONLY);
        uart.end();
    }
    uart.begin(baud, configs[format], rx_pin, tx_pin);
    // By default the driver hands bytes over in batches, which would hide the gaps that frame Modbus.
    uart.setRxFIFOFull(RX_FIFO_BYTES);
    // It also hands over bytes with framing or parity errors, unless the UART itself drops them.
    REG_SET_BIT(UART_CONF0_REG(number), UART_ERR_WR_MASK);
    started = true;
}

void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format)
{
#if ARDUINO_USB_CDC_ON_BOOT
    if (!uart_started) {
        Serial.begin(baud);
    }
#endif
    begin(UART, 0, uart_started, baud, format, USUAL_PIN, USUAL_PIN);
}

int hhv_hal_uart_read(void)
{
#if ARDUINO_USB_CDC_ON_BOOT
    if (Serial.available() > 0) {
        usb_host_present = true;
        return Serial.read();
    }
#endif
    int byte = UART.read();
    if (byte >= 0) {
        usb_host_present = false;
    }
    return byte;
}

// A write to a full USB buffer blocks, as do Serial.flush() and while (!Serial), so none of them is ever made.
void hhv_hal_uart_write(uint8_t byte)
{
    for (uint32_t start = millis(); usb_host_present && Serial.availableForWrite() <= 0; delay(1)) {
        usb_host_present = millis() - start < USB_PATIENCE_MS;
    }
    if (usb_host_present) {
        Serial.write(byte);
    } else {
        UART.write(byte);
    }
}

void hhv_hal_uart_drain(void)
{
    UART.flush(SENDING_ONLY);
}

void hhv_hal_bus_begin(uint32_t baud, hhv_uart_format format)
{
    begin(Serial1, 1, bus_started, baud, format, BUS_RX_PIN, BUS_TX_PIN);
}

int hhv_hal_bus_read(void)
{
    return Serial1.read();
}

void hhv_hal_bus_write(uint8_t byte)
{
    Serial1.write(byte);
}

void hhv_hal_bus_drain(void)
{
    Serial1.flush(SENDING_ONLY);
}

// The library keeps a copy in RAM, and commit() stores it as one NVS record.
static enum { UNOPENED, OPEN, FAILED } eeprom_state;

static bool eeprom_is_open()
{
    if (eeprom_state == UNOPENED) {
        eeprom_state = EEPROM.begin(HHV_EEPROM_BYTES) ? OPEN : FAILED;
    }
    // Without its offsets and its choice of model, the device must give no numbers.
    if (eeprom_state == FAILED) {
        hhv_report_damage();
    }
    return eeprom_state == OPEN;
}

uint8_t hhv_hal_eeprom_read(uint16_t address)
{
    return eeprom_is_open() ? EEPROM.read(address) : 0xFF;
}

void hhv_hal_eeprom_write(uint16_t address, uint8_t value)
{
    if (eeprom_is_open()) {
        EEPROM.write(address, value);
    }
}

void hhv_hal_eeprom_commit(void)
{
    // If the store is full or worn, reload the copy, so that reading back shows that the write was lost.
    if (eeprom_is_open() && !EEPROM.commit()) {
        eeprom_state = UNOPENED;
    }
}

// The task watchdog is already running when setup() starts. Its interface changed with Arduino-ESP32 3.
void hhv_hal_watchdog_begin(void)
{
#if ESP_IDF_VERSION_MAJOR >= 5
    esp_task_wdt_config_t config = {};
    config.timeout_ms = WATCHDOG_SECONDS * 1000;
    config.trigger_panic = true;
    if (esp_task_wdt_reconfigure(&config) != ESP_OK) {
        esp_task_wdt_init(&config);
    }
#else
    esp_task_wdt_init(WATCHDOG_SECONDS, true);
#endif
    esp_task_wdt_add(NULL);
}

void hhv_hal_watchdog_feed(void)
{
    esp_task_wdt_reset();
}

#endif

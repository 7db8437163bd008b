/* The controller: the Modbus server on an RS-485 line. It sends nothing but replies. */
#include "hhv_app.h"
#include "hhv_hal.h"
#include "modbus_check.h"
#include "modbus_map.h"
#include "modbus_pins.h"
#include "modbus_process.h"
#include "modbus_settings.h"

#define PULL_UP_SETTLES_US 100

typedef struct {
    void (*begin)(uint32_t baud, hhv_uart_format format);
    int (*read)(void);
    void (*write)(uint8_t byte);
    void (*drain)(void);
    uint8_t enable_pin;
} serial_line;

/* The lines serve the same registers with the same settings, and a reply goes where its request came from. */
static const serial_line lines[] = {
    {hhv_hal_uart_begin, hhv_hal_uart_read, hhv_hal_uart_write, hhv_hal_uart_drain, MODBUS_ENABLE_PIN},
#ifdef MODBUS_BUS_ENABLE_PIN
    {hhv_hal_bus_begin, hhv_hal_bus_read, hhv_hal_bus_write, hhv_hal_bus_drain, MODBUS_BUS_ENABLE_PIN},
#endif
};
#define LINE_COUNT (sizeof lines / sizeof *lines)

static rtu_server servers[LINE_COUNT];
static bool on_defaults;
static uint16_t line_baud, line_format;

static uint16_t line_setting(uint16_t address, uint16_t by_default)
{
    return on_defaults ? by_default : setting(address);
}

static void follow_line_settings(void)
{
    const uint16_t baud = line_setting(HOLDING_BAUD, DEFAULT_BAUD);
    const uint16_t format = line_setting(HOLDING_FORMAT, DEFAULT_FORMAT);
    if (baud == line_baud && format == line_format) {
        return;
    }
    line_baud = baud;
    line_format = format;
    for (uint8_t index = 0; index < LINE_COUNT; index++) {
        lines[index].begin(baud * UINT32_C(100), (hhv_uart_format)format);
        rtu_begin(&servers[index], baud * UINT32_C(100));
    }
}

static void transmit(const serial_line *line, const uint8_t *frame, uint16_t length)
{
    hhv_hal_pin_write(line->enable_pin, true);
    for (uint16_t i = 0; i < length - 1u; i++) {
        line->write(frame[i]);
        hhv_hal_watchdog_feed(); /* the longest frame takes 2.3 s at 1200 baud */
    }
    /* Some transceivers echo what they send, and the reply to function 06 is itself a valid request.
     * Whatever arrives before the last byte has gone cannot be the master's next frame. */
    line->drain();
    while (line->read() >= 0) {
    }
    line->write(frame[length - 1u]);
    line->drain();
    hhv_hal_pin_write(line->enable_pin, false);
}

void hhv_app_setup(void)
{
    for (uint8_t index = 0; index < LINE_COUNT; index++) {
        hhv_hal_pin_mode(lines[index].enable_pin, HHV_PIN_OUTPUT);
        hhv_hal_pin_write(lines[index].enable_pin, false);
    }
    hhv_hal_pin_mode(MODBUS_DEFAULTS_PIN, HHV_PIN_PULLUP);
    hhv_hal_delay_us(PULL_UP_SETTLES_US);
    on_defaults = !hhv_hal_pin_read(MODBUS_DEFAULTS_PIN);
    settings_load();
    process_begin();
    check_begin();
    line_baud = 0;
    follow_line_settings();
}

/* Takes one byte, or serves the frame that has ended. True while a frame is arriving. */
static bool attend(const serial_line *line, rtu_server *server)
{
    const uint32_t before = hhv_hal_micros();
    const int byte = line->read();
    if (byte >= 0) {
        rtu_receive(server, (uint8_t)byte, hhv_hal_micros());
        hhv_hal_watchdog_feed();
        return true;
    }
    process_tick(hhv_hal_millis());
    const uint16_t length = rtu_idle(server, (uint8_t)line_setting(HOLDING_UNIT, DEFAULT_UNIT), before);
    if (length) {
        transmit(line, server->frame, length);
    }
    follow_line_settings();
    return server->length != 0;
}

/* Stays for as long as a frame does, because a millisecond's sleep could hide the silence that ends it. */
void hhv_app_loop(void)
{
    bool busy;
    do {
        busy = false;
        for (uint8_t index = 0; index < LINE_COUNT; index++) {
            busy |= attend(&lines[index], &servers[index]);
        }
    } while (busy);
}

#ifdef __AVR__

#include <Arduino.h>
#include <avr/eeprom.h>
#include <avr/sleep.h>
#include <avr/wdt.h>
#include <util/crc16.h>

#include "hhv_app.h"
#include "hhv_hal.h"
#include "hhv_registry.h"

// The linker's end of the image. platform/seal.py puts a CRC there, after which the CRC of the whole is zero.
extern "C" const char __data_load_end[];

// Unlike a model's own self-test, this also covers the leaves that are instructions, and the firmware itself.
static bool image_is_whole()
{
    uint16_t crc = 0xFFFF;
#if FLASHEND > 0xFFFF
    for (uint32_t at = 0, end = pgm_get_far_address(__data_load_end) + sizeof crc; at < end; at++) {
        crc = _crc_xmodem_update(crc, pgm_read_byte_far(at));
    }
#else
    for (uint16_t at = 0; at < reinterpret_cast<uint16_t>(__data_load_end) + sizeof crc; at++) {
        crc = _crc_xmodem_update(crc, pgm_read_byte(at));
    }
#endif
    return crc == 0;
}

// The core calls this before setup(). After a watchdog reset the watchdog is still running, at 16 ms.
void initVariant()
{
    MCUSR = 0;
    wdt_disable();
    if (!image_is_whole()) {
        hhv_report_damage();
    }
}

namespace {

// A UART, driven directly: Serial would take a kilobyte of flash, which the models need more.
// All of a chip's UARTs have the same registers and bits, from the address BASE on.
template <uint16_t BASE> class Uart {
public:
    void begin(uint32_t baud, hhv_uart_format format)
    {
        drain();
        // Double speed has the finer divisor, but overflows below 600 baud; an Uno's USB chip drops it at 57600.
        bool double_speed = baud >= 600 && baud != 57600;
        uint16_t divisor = static_cast<uint16_t>(((double_speed ? F_CPU / 4 : F_CPU / 8) / baud - 1) / 2);
        at(STATUS) = double_speed ? _BV(U2X0) : 0;
        at(DIVISOR_HIGH) = highByte(divisor);
        at(DIVISOR_LOW) = lowByte(divisor);
        at(FORMAT) = _BV(UCSZ01) | _BV(UCSZ00) |
                     (format == HHV_UART_8E1   ? _BV(UPM01)
                      : format == HHV_UART_8O1 ? _BV(UPM01) | _BV(UPM00)
                      : format == HHV_UART_8N2 ? _BV(USBS0)
                                               : 0);
        at(CONTROL) = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
    }

    __attribute__((always_inline)) void on_byte()
    {
        // The flags belong to the byte that is about to be read, so they come first.
        uint8_t errors = at(STATUS) & (_BV(FE0) | _BV(UPE0));
        uint8_t next = (ring_in + 1) & (RING_BYTES - 1);
        ring[ring_in] = at(DATA);
        if (!errors && next != ring_out) {
            ring_in = next;
        }
    }

    __attribute__((always_inline)) bool is_empty() const
    {
        return ring_in == ring_out;
    }

    int read()
    {
        if (is_empty()) {
            return -1;
        }
        uint8_t byte = ring[ring_out];
        ring_out = (ring_out + 1) & (RING_BYTES - 1);
        return byte;
    }

    void write(uint8_t byte)
    {
        loop_until_bit_is_set(at(STATUS), UDRE0);
        // Writing a one clears "transmission complete". An interrupt just before that could outlast the byte.
        cli();
        at(DATA) = byte;
        at(STATUS) = (at(STATUS) & _BV(U2X0)) | _BV(TXC0);
        sei();
        has_sent = true;
    }

    void drain()
    {
        if (has_sent) {
            loop_until_bit_is_set(at(STATUS), TXC0);
        }
        has_sent = false;
    }

private:
    enum Register { STATUS = 0, CONTROL = 1, FORMAT = 2, DIVISOR_LOW = 4, DIVISOR_HIGH = 5, DATA = 6 };
    static const uint8_t RING_BYTES = 64;

    __attribute__((always_inline)) static volatile uint8_t &at(Register offset)
    {
        return _SFR_MEM8(BASE + offset);
    }

    volatile uint8_t ring[RING_BYTES];
    volatile uint8_t ring_in, ring_out;
    bool has_sent;
};

Uart<0xC0> uart;

} // namespace

#ifdef USART0_RX_vect
ISR(USART0_RX_vect)
#else
ISR(USART_RX_vect)
#endif
{
    uart.on_byte();
}

void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format)
{
    uart.begin(baud, format);
}

int hhv_hal_uart_read(void)
{
    return uart.read();
}

#ifdef HHV_APP_SERIAL
// A reply leaves while the next answer is worked out. The other applications need the flash more, and the drain.
static const uint8_t QUEUE_BYTES = 32;
static volatile uint8_t queue[QUEUE_BYTES];
static volatile uint8_t queue_in, queue_out;

#ifdef USART0_UDRE_vect
ISR(USART0_UDRE_vect)
#else
ISR(USART_UDRE_vect)
#endif
{
    uint8_t place = queue_out;
    UDR0 = queue[place];
    queue_out = place = (place + 1) & (QUEUE_BYTES - 1);
    if (place == queue_in) {
        UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
    }
}

void hhv_hal_uart_write(uint8_t byte)
{
    uint8_t place = queue_in, next = (place + 1) & (QUEUE_BYTES - 1);
    while (next == queue_out) {
    }
    queue[place] = byte;
    cli();
    queue_in = next;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0) | _BV(UDRIE0);
    sei();
}
#else
void hhv_hal_uart_write(uint8_t byte)
{
    uart.write(byte);
}

void hhv_hal_uart_drain(void)
{
    uart.drain();
}
#endif

#ifdef HHV_BOARD_MEGA
static Uart<0xC8> bus;
static const uint8_t BUS_RECEIVE_PIN = 19;

ISR(USART1_RX_vect)
{
    bus.on_byte();
}

void hhv_hal_bus_begin(uint32_t baud, hhv_uart_format format)
{
    // With nothing wired to it, the pin would float and bring noise.
    pinMode(BUS_RECEIVE_PIN, INPUT_PULLUP);
    bus.begin(baud, format);
}

int hhv_hal_bus_read(void)
{
    return bus.read();
}

void hhv_hal_bus_write(uint8_t byte)
{
    bus.write(byte);
}

void hhv_hal_bus_drain(void)
{
    bus.drain();
}
#endif

static bool is_byte_waiting()
{
#ifdef HHV_BOARD_MEGA
    if (!bus.is_empty()) {
        return true;
    }
#endif
    return !uart.is_empty();
}

void hhv_hal_idle(void)
{
    // The instruction after sei runs before any interrupt, so no byte slips in between the test and the sleep.
    cli();
    if (!is_byte_waiting()) {
        sleep_enable();
        sei();
        sleep_cpu();
        sleep_disable();
    }
    sei();
}

uint8_t hhv_hal_eeprom_read(uint16_t address)
{
    return eeprom_read_byte(reinterpret_cast<const uint8_t *>(address));
}

void hhv_hal_eeprom_write(uint16_t address, uint8_t value)
{
    eeprom_update_byte(reinterpret_cast<uint8_t *>(address), value);
}

void hhv_hal_eeprom_commit(void)
{
    eeprom_busy_wait();
}

#ifdef HHV_BOARD_NANO_OLD
// The old bootloader leaves the watchdog running, and after a watchdog reset never reaches the sketch.
// Here the watchdog interrupts instead, and the sketch starts again without a reset.
ISR(WDT_vect, ISR_NAKED)
{
    asm volatile("jmp 0");
}

void hhv_hal_watchdog_begin(void)
{
    cli();
    WDTCSR = _BV(WDCE) | _BV(WDE);
    WDTCSR = _BV(WDIE) | WDTO_2S;
    sei();
}
#else
void hhv_hal_watchdog_begin(void)
{
    wdt_enable(WDTO_2S);
}
#endif

void hhv_hal_watchdog_feed(void)
{
    wdt_reset();
}

#endif

#include "uart_wire.h"

#include <string.h>
#include <unistd.h>

#include <sim_avr.h>

#define DATA_BITS 8
/* In the UART's format register. */
#define HAS_PARITY 0x20
#define ODD_PARITY 0x10
#define TWO_STOP_BITS 0x08

DEFINE_FIFO(uint16_t, uart_fifo);

static unsigned cycles_per_bit(avr_uart_t *uart)
{
    avr_t *const avr = uart->io.avr;
    unsigned divisor = (unsigned)(avr_regbit_get(avr, uart->ubrrh) << 8 | avr_regbit_get(avr, uart->ubrrl)) + 1;
    return divisor * (avr_regbit_get(avr, uart->u2x) ? 8u : 16u);
}

static line_format chip_format(avr_uart_t *uart)
{
    const uint8_t format = uart->io.avr->data[uart->r_ucsrc];
    const line_parity parity = !(format & HAS_PARITY) ? PARITY_NONE : format & ODD_PARITY ? PARITY_ODD : PARITY_EVEN;
    return (line_format){(double)uart->io.avr->frequency / cycles_per_bit(uart), parity};
}

/* What the pseudo-terminal does not show is taken to be right. */
static line_format host_format(const uart_wire *wire, line_format chip)
{
    return (line_format){wire->host.baud ? wire->host.baud : chip.baud,
                         wire->host.parity == PARITY_UNKNOWN ? chip.parity : wire->host.parity};
}

/* The levels of one character, from its start bit in bit 0. The idle line after it is high. */
static uint32_t levels_of(uint8_t byte, line_parity parity)
{
    const bool last = parity == PARITY_NONE || __builtin_parity(byte) != (parity == PARITY_ODD);
    return (uint32_t)byte << 1 | (uint32_t)last << (DATA_BITS + 1) | UINT32_MAX << (DATA_BITS + 2);
}

/* The byte that a receiver makes of it, by sampling in the middle of its own bits. It has UART_INPUT_FE where the
 * stop bit or the parity is wrong, since simavr has no flag for the second. */
static uint16_t heard_as(uint8_t byte, line_format sender, line_format receiver)
{
    const uint32_t sent = levels_of(byte, sender.parity);
    const unsigned bits = DATA_BITS + 2u + (receiver.parity != PARITY_NONE);
    uint32_t heard = UINT32_MAX << bits;
    for (unsigned bit = 1; bit < bits; bit++) {
        const double place = (bit + 0.5) * sender.baud / receiver.baud;
        heard |= (place >= 32 || sent >> (unsigned)place & 1 ? 1u : 0u) << bit;
    }
    const uint8_t data = (uint8_t)(heard >> 1);
    return heard == levels_of(data, receiver.parity) ? data : data | UART_INPUT_FE;
}

static void on_output(avr_irq_t *irq, uint32_t byte, void *param)
{
    uart_wire *const wire = param;
    const bool is_driven = !wire->driver_enable.reg || avr_regbit_get(wire->uart->io.avr, wire->driver_enable);
    if (!is_driven || wire->outgoing_count == sizeof wire->outgoing) {
        return;
    }
    if (wire->outgoing_count == 0) {
        wire->host = serial_port_format(&wire->port);
    }
    const line_format chip = chip_format(wire->uart);
    const uint16_t heard = heard_as((uint8_t)byte, chip, host_format(wire, chip));
    /* A host's driver gives a damaged byte as zero. */
    wire->outgoing[wire->outgoing_count++] = heard & UART_INPUT_FE ? 0 : (uint8_t)heard;
}

bool wire_attach(uart_wire *wire, avr_t *avr, char name)
{
    for (avr_io_t *io = avr->io_port; io; io = io->next) {
        if (!strcmp(io->kind, "uart") && ((avr_uart_t *)io)->name == name) {
            wire->uart = (avr_uart_t *)io;
            avr_irq_register_notify(io->irq + UART_IRQ_OUTPUT, on_output, wire);
            serial_port_create(&wire->port);
            return true;
        }
    }
    return false;
}

void wire_after_reset(uart_wire *wire)
{
    uint32_t no_echo_and_no_sleep = 0;
    avr_ioctl(wire->uart->io.avr, AVR_IOCTL_UART_SET_FLAGS(wire->uart->name), &no_echo_and_no_sleep);
}

void wire_mend(uart_wire *wire)
{
    avr_uart_t *const uart = wire->uart;
    /* It takes eleven bit times for every byte, whatever the format. */
    const uint8_t format = uart->io.avr->data[uart->r_ucsrc];
    const unsigned bits = DATA_BITS + 2u + ((format & HAS_PARITY) != 0) + ((format & TWO_STOP_BITS) != 0);
    uart->cycles_per_byte = bits * cycles_per_bit(uart);
    /* It clears "data register empty" when the transmitter is switched off, and never sets it again. */
    if (uart->tx_cnt == 0) {
        avr_regbit_set(uart->io.avr, uart->udrc.raised);
    }
}

void wire_take(uart_wire *wire, double time)
{
    const ssize_t count = read(wire->port.data, wire->incoming, sizeof wire->incoming);
    wire->incoming_next = 0;
    wire->incoming_count = count > 0 ? (size_t)count : 0;
    wire->incoming_time = time;
    wire->host = serial_port_format(&wire->port);
}

void wire_drop(uart_wire *wire)
{
    wire->incoming_count = wire->incoming_next = wire->outgoing_count = 0;
}

void wire_feed(uart_wire *wire, double time)
{
    avr_uart_t *const uart = wire->uart;
    while (wire->incoming_next < wire->incoming_count && time >= wire->incoming_time &&
           !uart_fifo_isfull(&uart->input)) {
        const line_format chip = chip_format(uart);
        const uint8_t byte = wire->incoming[wire->incoming_next++];
        avr_raise_irq(uart->io.irq + UART_IRQ_INPUT, heard_as(byte, host_format(wire, chip), chip));
    }
}

bool wire_flush(uart_wire *wire)
{
    /* As on a wire, what nobody takes is lost. */
    const size_t count = wire->outgoing_count;
    wire->outgoing_count = 0;
    return count > 0 && wire->port.openers > 0 && write(wire->port.data, wire->outgoing, count) > 0;
}

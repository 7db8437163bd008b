/* The ESP32-C3's serial ports. UART0 and the chip's own USB port both listen, and the last one heard gets the reply,
 * so one image serves boards with and without a USB bridge. UART1 is the bus. */
#include "c3_chip.h"
#include "hhv_hal.h"

#define BUS_RX_PIN 6u
#define BUS_TX_PIN 7u
#define UART1_SIGNAL 9u
#define THROUGH_MATRIX BIT(6)
#define UART1_MODULE BIT(5)
#define UART_MEMORY_MODULE BIT(24)

#define FIFO_BYTES 128u
#define CLOCKED_BY_CRYSTAL UINT32_C(0x03700000)
#define CORE_RESET BIT(23)
#define MAX_DIVIDER 4095u
#define FRAME_FORMAT 0x3Fu
#define RECEIVE_FIFO_RESET BIT(17)
#define DROP_BAD_BYTES BIT(26)

#define USB_SEND BIT(0)
#define USB_HAS_ROOM BIT(1)
#define USB_HAS_DATA BIT(2)
#define USB_PATIENCE_MS 50u

/* What has been heard and not yet read. It holds 400 ms at 115200 baud, which is the longest erase. */
#define INBOX_BYTES 8192u
typedef struct {
    uint32_t put, taken;
    uint8_t bytes[INBOX_BYTES];
} inbox;

static inbox from_host, from_bus;
static bool bus_started, usb_heard_last, usb_unsent;

static uint32_t received(uint32_t uart)
{
    return UART_STATUS(uart) & 0x3FFu;
}

static uint32_t unsent(uint32_t uart)
{
    return UART_STATUS(uart) >> 16 & 0x3FFu;
}

static bool is_empty(const inbox *box)
{
    return box->put == box->taken;
}

static void keep(inbox *box, uint32_t byte)
{
    if (box->put - box->taken < INBOX_BYTES) {
        box->bytes[box->put++ % INBOX_BYTES] = (uint8_t)byte;
    }
}

static void collect_from_host(void)
{
    /* USB waits for us, so what has no room yet stays with the host. */
    while (from_host.put - from_host.taken < INBOX_BYTES && USB_CONF & USB_HAS_DATA) {
        keep(&from_host, USB_FIFO);
        usb_heard_last = true;
    }
    for (uint32_t count = received(UART0); count > 0; count--) {
        keep(&from_host, UART_FIFO(UART0));
        usb_heard_last = false;
    }
}

static void collect_from_bus(void)
{
    for (uint32_t count = bus_started ? received(UART1) : 0; count > 0; count--) {
        keep(&from_bus, UART_FIFO(UART1));
    }
}

bool c3_serial_collect(void)
{
    collect_from_host();
    collect_from_bus();
    return !is_empty(&from_host) || !is_empty(&from_bus);
}

static int take(inbox *box, void (*collect)(void))
{
    if (is_empty(box)) {
        collect();
    }
    return is_empty(box) ? -1 : box->bytes[box->taken++ % INBOX_BYTES];
}

static void put(uint32_t uart, uint8_t byte)
{
    while (unsent(uart) >= FIFO_BYTES - 1u) {
        c3_serial_collect();
    }
    UART_FIFO(uart) = byte;
}

static void drain(uint32_t uart)
{
    while (unsent(uart) || UART_FSM_STATUS(uart) >> 4 & 15u) {
        c3_serial_collect();
    }
}

static void configure(uint32_t uart, inbox *box, uint32_t baud, hhv_uart_format format)
{
    static const uint8_t frames[] = {
        [HHV_UART_8N1] = 0x1C, [HHV_UART_8E1] = 0x1E, [HHV_UART_8O1] = 0x1F, [HHV_UART_8N2] = 0x3C};
    const uint32_t prescale = CRYSTAL_HZ / (MAX_DIVIDER * baud) + 1u;
    const uint32_t sixteenths = 16u * CRYSTAL_HZ / (prescale * baud);
    drain(uart);
    UART_INT_ENA(uart) = 0;
    UART_CLK_CONF(uart) = CLOCKED_BY_CRYSTAL | (prescale - 1u) << 12;
    UART_CLKDIV(uart) = sixteenths >> 4 | (sixteenths & 15u) << 20;
    const uint32_t configuration = (UART_CONF0(uart) & ~FRAME_FORMAT) | frames[format] | DROP_BAD_BYTES;
    /* What came under the old settings is noise. */
    UART_CONF0(uart) = configuration | RECEIVE_FIFO_RESET;
    UART_CONF0(uart) = configuration;
    box->taken = box->put;
}

void c3_serial_flush_usb(void)
{
    /* After a full packet, which goes by itself, this sends the empty one that ends a transfer. */
    if (usb_unsent && USB_CONF & USB_HAS_ROOM) {
        USB_CONF = USB_SEND;
        usb_unsent = false;
    }
}

/* A host that takes nothing for a while is taken to have gone. */
static bool usb_has_room(void)
{
    if (USB_CONF & USB_HAS_ROOM) {
        return true;
    }
    const uint32_t start = hhv_hal_millis();
    while (!(USB_CONF & USB_HAS_ROOM)) {
        collect_from_bus();
        if (hhv_hal_millis() - start > USB_PATIENCE_MS) {
            return false;
        }
    }
    return true;
}

void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format)
{
    configure(UART0, &from_host, baud, format);
}

int hhv_hal_uart_read(void)
{
    return take(&from_host, collect_from_host);
}

void hhv_hal_uart_write(uint8_t byte)
{
    usb_heard_last = usb_heard_last && usb_has_room();
    if (usb_heard_last) {
        USB_FIFO = byte;
        usb_unsent = true;
    } else {
        put(UART0, byte);
    }
}

void hhv_hal_uart_drain(void)
{
    c3_serial_flush_usb();
    drain(UART0);
}

void hhv_hal_bus_begin(uint32_t baud, hhv_uart_format format)
{
    if (!bus_started) {
        PERIPHERAL_CLOCKS |= UART1_MODULE | UART_MEMORY_MODULE;
        PERIPHERAL_RESETS &= ~UART1_MODULE;
        /* Unless its core is held in reset meanwhile, resetting the module sends a stray byte. */
        UART_CLK_CONF(UART1) |= CORE_RESET;
        PERIPHERAL_RESETS |= UART1_MODULE;
        PERIPHERAL_RESETS &= ~UART1_MODULE;
        UART_CLK_CONF(UART1) &= ~CORE_RESET;
        /* The transceiver lets go of this pin while it sends. */
        hhv_hal_pin_mode(BUS_RX_PIN, HHV_PIN_PULLUP);
        GPIO_IN_SEL(UART1_SIGNAL) = THROUGH_MATRIX | BUS_RX_PIN;
        hhv_hal_pin_write(BUS_TX_PIN, true);
        hhv_hal_pin_mode(BUS_TX_PIN, HHV_PIN_OUTPUT);
        GPIO_OUT_SEL(BUS_TX_PIN) = UART1_SIGNAL;
        bus_started = true;
    }
    configure(UART1, &from_bus, baud, format);
}

int hhv_hal_bus_read(void)
{
    return take(&from_bus, collect_from_bus);
}

void hhv_hal_bus_write(uint8_t byte)
{
    put(UART1, byte);
}

void hhv_hal_bus_drain(void)
{
    drain(UART1);
}

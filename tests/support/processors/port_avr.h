/* An AVR in simulator.c, which watches the three general-purpose I/O registers and keeps the time itself. */
#include <avr/io.h>

#define PORT_DATA GPIOR1
#define PORT_MORE_ROWS GPIOR2
#define PORT_MARK GPIOR0

struct port {
    char unused;
};

static uint8_t port_read(struct port *port, void *bytes, uint16_t size)
{
    uint8_t *next = bytes;

    (void)port;
    if (!PORT_MORE_ROWS) {
        return 0;
    }
    while (size--) {
        *next++ = PORT_DATA;
    }
    return 1;
}

static void port_write(struct port *port, const void *bytes, uint8_t size)
{
    const uint8_t *next = bytes;

    (void)port;
    while (size--) {
        PORT_DATA = *next++;
    }
}

static inline __attribute__((always_inline)) uint32_t port_clock(void)
{
    __asm__ volatile("out %0, __zero_reg__" : : "I"(_SFR_IO_ADDR(PORT_MARK)) : "memory");
    return 0;
}

#define port_open(port) ((void)0)
#define port_close(port) (PORT_MORE_ROWS = 0)

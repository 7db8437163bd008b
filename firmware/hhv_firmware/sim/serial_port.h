/* The host's end of a virtual board's UART: a pseudo-terminal that knows when it is opened. */
#ifndef SERIAL_PORT_H
#define SERIAL_PORT_H

#include <stdbool.h>

typedef struct {
    const char *name;
    int data;   /* the master end, which never blocks */
    int events; /* readable when someone has opened or closed the port */
    int watch;
    int openers;
} serial_port;

typedef enum { PARITY_UNKNOWN, PARITY_NONE, PARITY_EVEN, PARITY_ODD } line_parity;

typedef struct {
    double baud; /* 0 if it is not known */
    line_parity parity;
} line_format;

/* Exits with a message if it fails. */
void serial_port_create(serial_port *port);
/* What the host has set, as far as a pseudo-terminal shows it. */
line_format serial_port_format(const serial_port *port);
/* Takes the waiting events. True if the port went from unopened to open, which resets a real board. */
bool serial_port_was_opened(serial_port *port);

#endif

#define _GNU_SOURCE

#include "serial_port.h"

#include <asm/termbits.h> /* unlike termios.h, it gives any baud rate as a number */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A rate that no host asks for, so that a program which sets none can be told. */
#define UNSET_RATE B50

void serial_port_create(serial_port *port)
{
    port->data = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (port->data < 0 || grantpt(port->data) || unlockpt(port->data)) {
        err(1, "cannot make a pseudo-terminal");
    }
    port->name = strdup(ptsname(port->data));
    /* Held open for good, or the master would report a hang-up whenever no host is there. */
    int slave = open(port->name, O_RDWR | O_NOCTTY);
    const struct termios2 raw = {.c_cflag = CS8 | CREAD | UNSET_RATE, .c_cc = {[VMIN] = 1}};
    if (slave < 0 || ioctl(slave, TCSETS2, &raw)) {
        err(1, "cannot open %s", port->name);
    }

    port->openers = 0;
    port->events = inotify_init1(IN_NONBLOCK);
    port->watch = inotify_add_watch(port->events, port->name, IN_OPEN | IN_CLOSE);
    /* inotify merges equal neighbouring events. The folder's events come between them, so every opener counts. */
    if (port->watch < 0 || inotify_add_watch(port->events, "/dev/pts", IN_OPEN | IN_CLOSE) < 0) {
        err(1, "cannot watch %s", port->name);
    }
}

/* The kernel clears a pseudo-terminal's PARENB, so only the flags that go with it tell of a parity. */
line_format serial_port_format(const serial_port *port)
{
    struct termios2 set;
    if (ioctl(port->data, TCGETS2, &set)) {
        err(1, "cannot read the settings of %s", port->name);
    }
    return (line_format){(set.c_cflag & CBAUD) == UNSET_RATE ? 0 : set.c_ospeed,
                         set.c_cflag & PARODD  ? PARITY_ODD
                         : set.c_iflag & INPCK ? PARITY_EVEN
                                               : PARITY_UNKNOWN};
}

bool serial_port_was_opened(serial_port *port)
{
    _Alignas(struct inotify_event) char events[4096];
    bool opened = false;
    for (ssize_t size; (size = read(port->events, events, sizeof events)) > 0;) {
        for (char *next = events; next < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            if (event->wd == port->watch && (event->mask & IN_OPEN)) {
                opened |= port->openers++ == 0;
            } else if (event->wd == port->watch && port->openers > 0) {
                port->openers--;
            }
            next += sizeof *event + event->len;
        }
    }
    return opened;
}

/* The host: rows and answers are files, and nothing is timed. */
#include <stdio.h>

struct port {
    FILE *rows, *answers;
};

static void port_open(struct port *port)
{
    port->rows = fopen("rows.bin", "rb");
    port->answers = fopen("answers.bin", "wb");
}

#define port_read(port, bytes, size) (fread(bytes, size, 1, (port)->rows) == 1)
#define port_write(port, bytes, size) fwrite(bytes, size, 1, (port)->answers)
#define port_close(port) (fclose((port)->rows), fclose((port)->answers))
#define port_clock() 0u

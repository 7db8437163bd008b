/* All that the link asks of a board, from the user's two functions. */
#include "hhv_serve.h"

#include "hhv_hal.h"
#include "hhv_link.h"
#include "hhv_models.h"

static bool begun;
static bool answered;

void hhv_serve(void)
{
    if (!begun) {
        begun = true;
        hhv_models_self_test();
        hhv_link_begin();
    }
    answered = false;
    hhv_link_poll();
}

/* A host may never pause, so the user's loop gets its turn after each answer. */
int hhv_hal_uart_read(void)
{
    return answered ? -1 : hhv_get_byte();
}

void hhv_hal_uart_write(uint8_t byte)
{
    answered = true;
    hhv_put_byte(byte);
}

/* The UART, the watchdog and the clocks are the user's. */

void hhv_hal_uart_begin(uint32_t baud, hhv_uart_format format)
{
    (void)baud;
    (void)format;
}

void hhv_hal_watchdog_feed(void)
{
}

uint32_t hhv_hal_millis(void)
{
    return 0;
}

uint32_t hhv_hal_micros(void)
{
    return 0;
}

bool hhv_app_command(const char *command, char *arguments)
{
    (void)command;
    (void)arguments;
    return false;
}

void hhv_app_describe(uint8_t model)
{
    (void)model;
}

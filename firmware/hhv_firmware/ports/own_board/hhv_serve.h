/* hhvkit's serial protocol in firmware of your own, for `hhv verify` and `hhv predict --port`. */
#ifndef HHV_SERVE_H
#define HHV_SERVE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* You write these two, for a UART at 115200 baud, 8N1, or for USB. */

/* The next received byte, from 0 to 255, or -1 if none is waiting. Requests come in bursts of up to 63 bytes. */
int hhv_get_byte(void);
/* Sends a byte. It may wait until there is room. */
void hhv_put_byte(uint8_t byte);

/* Call this from your main loop. It takes the waiting bytes, and answers at most one request.
 * The first call runs the model's self-test. */
void hhv_serve(void);

#ifdef __cplusplus
}
#endif

#endif

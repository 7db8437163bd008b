/* A virtual AVR's EEPROM, whose writes take as long as the chip's. Its commands:
 *
 *     eeprom FILE   load it from FILE if that exists, and keep it there
 *     writes        the writes since the last call, as ADDRESS:VALUE
 *     cut N         the power fails in the Nth write from now, and comes back
 */
#ifndef EEPROM_H
#define EEPROM_H

#include <stdbool.h>

#include <sim_avr.h>

void eeprom_attach(avr_t *avr);
/* A write goes on through a reset, but a power cut leaves its byte erased. Call it before the reset. */
void eeprom_interrupt(avr_t *avr, bool is_power_cut);
/* True once the write that `cut` chose has begun. */
bool eeprom_wants_cut(void);
bool eeprom_was_busy(const avr_t *avr, double within_seconds);
/* As `parts_command`. */
bool eeprom_command(const char *command, const char *argument);

#endif

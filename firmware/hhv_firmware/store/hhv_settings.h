/* The first 120 bytes of the EEPROM, where the meter and the controller keep their settings side by side.
 *
 * Their two rings lie on the same three slots. Each application's newest record holds one slot, and the next
 * record of either goes to the third, so neither ever overwrites what the other needs.
 */
#ifndef HHV_SETTINGS_H
#define HHV_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define HHV_SETTINGS_END 120u

typedef enum { HHV_METER_SETTINGS, HHV_CONTROLLER_SETTINGS } hhv_settings_owner;

/* The sizes of their payloads. */
#define HHV_METER_SETTINGS_BYTES 34u
#define HHV_CONTROLLER_SETTINGS_BYTES 20u

/* Call it first. It brings what release 0.1.0 wrote into this form, and may lose power at any write. */
void hhv_settings_begin(void);
/* False, with rubbish in `payload`, if there are none. */
bool hhv_settings_load(hhv_settings_owner owner, void *payload);
/* False if the EEPROM is worn out. The earlier settings then stand. */
bool hhv_settings_save(hhv_settings_owner owner, const void *payload);

#endif

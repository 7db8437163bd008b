#include "hhv_settings.h"

#include <stddef.h>

#include "hhv_hal.h"
#include "hhv_store.h"

#define SLOTS 3u
#define STRIDE (HHV_SETTINGS_END / SLOTS)
#define CONTROLLER_RECORD (HHV_CONTROLLER_SETTINGS_BYTES + HHV_STORE_OVERHEAD)
/* Far from the meter's numbers, so that a torn format byte cannot make one's record pass for the other's next. */
#define CONTROLLER_COUNTS_FROM UINT32_C(0x600000)

/* Release 0.1.0 kept the controller's settings in four shorter slots, across the meter's. Its payload had the
 * model's index, which the id makes needless, where today's has the moisture's timeout. */
#define FIRST_CONTROLLER 2
#define FIRST_CONTROLLER_INDEX_AT 10
#define RING_COUNT 3

static hhv_store rings[RING_COUNT] = {
    {0, SLOTS, STRIDE, HHV_METER_SETTINGS_BYTES, 0xA1, 0},
    {0, SLOTS, STRIDE, HHV_CONTROLLER_SETTINGS_BYTES, 0xC2, 0},
    {0, 4, CONTROLLER_RECORD, HHV_CONTROLLER_SETTINGS_BYTES, 0xC1, 0},
};

/* Whether the next record of `ring` would touch the newest of another. */
static bool is_taken(const hhv_store *ring)
{
    const uint8_t start = (uint8_t)hhv_store_address(ring, ring->newest + 1);
    const uint8_t end = (uint8_t)(start + ring->size + HHV_STORE_OVERHEAD);
    for (const hhv_store *other = rings; other < rings + RING_COUNT; other++) {
        const uint8_t held = (uint8_t)hhv_store_address(other, other->newest);
        if (other != ring && other->newest && held < end && start < held + other->size + HHV_STORE_OVERHEAD) {
            return true;
        }
    }
    return false;
}

/* Writes to the first of the next `tries` slots that is free and not worn. */
static bool place(hhv_store *ring, const void *payload, uint8_t tries)
{
    if (ring == &rings[HHV_CONTROLLER_SETTINGS] && !ring->newest) {
        ring->newest = CONTROLLER_COUNTS_FROM;
    }
    while (tries--) {
        if (is_taken(ring)) {
            ring->newest++;
        } else if (hhv_store_append(ring, payload)) {
            return true;
        }
    }
    hhv_store_open(ring, NULL);
    return false;
}

/* A controller's record across the meter's first two slots damages both. If the second holds a whole record 1,
 * the meter has counted afresh since, and the high number left in the first is from before. */
static bool has_started_again(const hhv_store *ring)
{
    return ring == &rings[HHV_METER_SETTINGS] && hhv_store_read(ring, 1, NULL) &&
           hhv_hal_eeprom_read(CONTROLLER_RECORD) == rings[FIRST_CONTROLLER].format;
}

void hhv_settings_begin(void)
{
    for (hhv_store *ring = rings; ring < rings + RING_COUNT; ring++) {
        hhv_store_open(ring, NULL);
        /* In 0.1.0 one application could overwrite the other's newest record and leave an older one whole.
         * The sign of that is erased last, and only where it cannot be a byte of another record. */
        const uint32_t lost = hhv_store_lost(ring);
        if (lost) {
            if (!has_started_again(ring)) {
                hhv_store_clear(ring);
            }
            if (ring != &rings[FIRST_CONTROLLER]) {
                hhv_store_erase(ring, lost);
            }
        }
    }
    uint8_t payload[HHV_CONTROLLER_SETTINGS_BYTES];
    hhv_store *const first = &rings[FIRST_CONTROLLER];
    if (hhv_store_read(first, first->newest, payload)) {
        payload[FIRST_CONTROLLER_INDEX_AT] = 0;
        /* Wherever the two newest records lie, one of the three slots has room for this short one. */
        if (place(&rings[HHV_CONTROLLER_SETTINGS], payload, SLOTS)) {
            hhv_store_clear(first);
        }
    }
}

bool hhv_settings_load(hhv_settings_owner owner, void *payload)
{
    return hhv_store_read(&rings[owner], rings[owner].newest, payload);
}

bool hhv_settings_save(hhv_settings_owner owner, const void *payload)
{
    /* The third try would be the slot of its own newest record. An empty ring has none. */
    return place(&rings[owner], payload, rings[owner].newest ? SLOTS - 1u : SLOTS);
}

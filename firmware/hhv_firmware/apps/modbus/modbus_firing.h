/* From a model's answer to the fuel as fired, and the rate to feed it at. */
#ifndef MODBUS_FIRING_H
#define MODBUS_FIRING_H

#include <stdbool.h>
#include <stdint.h>

#include "modbus_map.h"

/* The float registers of the process, from HOLDING_ANALYSIS to HOLDING_EFFICIENCY, are an array of slots. */
#define SLOT(address) ((address) / 2)
#define SLOT_COUNT SLOT(HOLDING_EFFICIENCY_KIND)

typedef struct {
    float gross, net, feed_rate;
    int8_t status; /* of the feed rate: 0, or why it is NaN */
} firing;

/* Zero is what an unused PLC variable or a dead sensor holds, and no real fuel has none of these. */
bool firing_is_given(float value);

/* With `needs_moisture`, a moisture among the model's inputs does not stand in for HOLDING_MOISTURE. */
firing firing_compute(uint8_t model, float hhv, const float slots[SLOT_COUNT], uint8_t efficiency_kind,
                      bool needs_moisture);

#endif

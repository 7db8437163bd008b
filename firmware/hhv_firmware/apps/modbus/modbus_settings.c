#include "modbus_settings.h"

#include "hhv_hal.h"
#include "hhv_models.h"
#include "hhv_store.h"
#include "modbus_words.h"

#define COUNT (HOLDING_SETTINGS_END - HOLDING_UNIT)
#define AT(address) ((address) - HOLDING_UNIT)
#define LAST_UNIT 247

/* A change of this layout needs a new FORMAT, and code that still reads the old one. */
#define FORMAT 0xC1
typedef struct {
    uint16_t values[COUNT];
    /* The choice follows the id, because a new image may hold its models in another order. */
    uint8_t model_id[8];
} record;

/* These slots end before a handheld meter's readings begin. */
#define SLOTS 4
static hhv_store store = {0, SLOTS, sizeof(record), FORMAT, 0};
static record current;

static bool is_standard_baud(uint16_t hundreds)
{
    for (uint16_t rate = 12; rate <= 384; rate *= 2) {
        if (hundreds == rate) {
            return true;
        }
    }
    return hundreds == 576 || hundreds == 1152;
}

static bool is_valid(const uint16_t values[COUNT])
{
    return values[AT(HOLDING_UNIT)] >= 1 && values[AT(HOLDING_UNIT)] <= LAST_UNIT &&
           is_standard_baud(values[AT(HOLDING_BAUD)]) && values[AT(HOLDING_FORMAT)] <= HHV_UART_8N2 &&
           values[AT(HOLDING_WORD_ORDER)] <= ORDER_DCBA && values[AT(HOLDING_MODEL)] < HHV_MODEL_COUNT;
}

/* The first model where none has this id. */
static uint8_t find_model(const uint8_t *id)
{
    uint8_t index = HHV_MODEL_COUNT;
    hhv_model model;
    do {
        hhv_model_load(--index, &model);
    } while (index > 0 && memcmp(model.id, id, sizeof model.id) != 0);
    return index;
}

void settings_load(void)
{
    if (hhv_store_open(&store, &current)) {
        current.values[AT(HOLDING_MODEL)] = find_model(current.model_id);
        if (is_valid(current.values)) {
            return;
        }
    }
    memset(&current, 0, sizeof current);
    current.values[AT(HOLDING_UNIT)] = DEFAULT_UNIT;
    current.values[AT(HOLDING_BAUD)] = DEFAULT_BAUD;
    current.values[AT(HOLDING_FORMAT)] = DEFAULT_FORMAT;
    current.values[AT(HOLDING_TIMEOUT)] = DEFAULT_TIMEOUT_S;
}

uint16_t setting(uint16_t address)
{
    return current.values[AT(address)];
}

rtu_exception settings_write(const rtu_write *write)
{
    /* A broadcast address would leave every server on the bus with the same one. */
    if (write->broadcast && write->first == HOLDING_UNIT) {
        return RTU_ILLEGAL_ADDRESS;
    }
    record wanted = current;
    for (uint8_t i = 0; i < write->count; i++) {
        wanted.values[AT(write->first) + i] = register_at(write->bytes, i);
    }
    if (!is_valid(wanted.values)) {
        return RTU_ILLEGAL_VALUE;
    }
    /* A PLC may write its settings on every scan, which must not wear the EEPROM. */
    if (memcmp(wanted.values, current.values, sizeof wanted.values) == 0) {
        return RTU_DONE;
    }
    hhv_model model;
    hhv_model_load((uint8_t)wanted.values[AT(HOLDING_MODEL)], &model);
    memcpy(wanted.model_id, model.id, sizeof model.id);
    if (!hhv_store_append(&store, &wanted)) {
        return RTU_DEVICE_FAILURE;
    }
    current = wanted;
    return RTU_DONE;
}

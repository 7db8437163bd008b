#include "modbus_settings.h"

#include "hhv_hal.h"
#include "hhv_models.h"
#include "hhv_settings.h"
#include "modbus_words.h"

#define COUNT (HOLDING_SETTINGS_END - HOLDING_UNIT)
#define AT(address) ((address) - HOLDING_UNIT)
#define LAST_UNIT 247

/* A change of this layout needs a new format in hhv_settings.c, and code that still reads the old one. */
typedef struct {
    uint16_t line_and_timeout[AT(HOLDING_MODEL)];
    uint16_t moisture_timeout;
    /* The choice follows the id, because a new image may hold its models in another order, or lack this one. */
    uint8_t model_id[8];
} record;

typedef char record_has_no_gaps[sizeof(record) == HHV_CONTROLLER_SETTINGS_BYTES ? 1 : -1];

static uint16_t current[COUNT];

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
           values[AT(HOLDING_WORD_ORDER)] <= ORDER_DCBA;
}

static uint16_t find_model(const uint8_t *id)
{
    for (uint8_t index = 0; index < HHV_MODEL_COUNT; index++) {
        hhv_model model;
        hhv_model_load(index, &model);
        if (memcmp(model.id, id, sizeof model.id) == 0) {
            return index;
        }
    }
    return NO_MODEL;
}

static bool save(const uint16_t values[COUNT])
{
    record stored;
    if (values[AT(HOLDING_MODEL)] != NO_MODEL) {
        hhv_model model;
        hhv_model_load((uint8_t)values[AT(HOLDING_MODEL)], &model);
        memcpy(stored.model_id, model.id, sizeof model.id);
    } else if (!hhv_settings_load(HHV_CONTROLLER_SETTINGS, &stored)) {
        return false;
    }
    memcpy(stored.line_and_timeout, values, sizeof stored.line_and_timeout);
    stored.moisture_timeout = values[AT(HOLDING_MOISTURE_TIMEOUT)];
    return hhv_settings_save(HHV_CONTROLLER_SETTINGS, &stored);
}

void settings_load(void)
{
    record stored;
    hhv_settings_begin();
    if (hhv_settings_load(HHV_CONTROLLER_SETTINGS, &stored)) {
        memcpy(current, stored.line_and_timeout, sizeof stored.line_and_timeout);
        current[AT(HOLDING_MODEL)] = find_model(stored.model_id);
        current[AT(HOLDING_MOISTURE_TIMEOUT)] = stored.moisture_timeout;
        if (is_valid(current)) {
            return;
        }
    }
    memset(current, 0, sizeof current);
    current[AT(HOLDING_UNIT)] = DEFAULT_UNIT;
    current[AT(HOLDING_BAUD)] = DEFAULT_BAUD;
    current[AT(HOLDING_FORMAT)] = DEFAULT_FORMAT;
    current[AT(HOLDING_TIMEOUT)] = DEFAULT_TIMEOUT_S;
    /* Stored at once, so that the next image knows which model has served. A damaged one may misread its ids. */
    if (hhv_models_sound()) {
        save(current);
    }
}

uint16_t setting(uint16_t address)
{
    return current[AT(address)];
}

rtu_exception settings_write(const rtu_write *write)
{
    /* A broadcast address would leave every server on the bus with the same one. */
    if (write->broadcast && write->first == HOLDING_UNIT) {
        return RTU_ILLEGAL_ADDRESS;
    }
    uint16_t wanted[COUNT];
    memcpy(wanted, current, sizeof wanted);
    for (uint8_t i = 0; i < write->count; i++) {
        wanted[AT(write->first) + i] = register_at(write->bytes, i);
    }
    /* A master may write back the NO_MODEL that it has read. */
    const uint16_t model = wanted[AT(HOLDING_MODEL)];
    if (!is_valid(wanted) || (model >= HHV_MODEL_COUNT && model != current[AT(HOLDING_MODEL)])) {
        return RTU_ILLEGAL_VALUE;
    }
    /* A PLC may write its settings on every scan, which must not wear the EEPROM. */
    if (memcmp(wanted, current, sizeof wanted) == 0) {
        return RTU_DONE;
    }
    if (!save(wanted)) {
        return RTU_DEVICE_FAILURE;
    }
    memcpy(current, wanted, sizeof current);
    return RTU_DONE;
}

/* Sends each register to its block. */
#include "hhv_models.h"
#include "modbus_check.h"
#include "modbus_map.h"
#include "modbus_process.h"
#include "modbus_settings.h"

static bool within(uint16_t address, uint16_t first, uint16_t end)
{
    return address >= first && address < end;
}

bool registers_read_input(uint16_t address, uint16_t *value)
{
    if (address < INPUT_PROCESS_END) {
        *value = process_input(address);
    } else if (within(address, INPUT_SIGNATURE, INPUT_DEVICE_END)) {
        *value = device_input(address);
    } else if (within(address, INPUT_CHECK_TAG, INPUT_CHECK_END)) {
        *value = check_input(address);
    } else if (within(address, INPUT_CARDS, INPUT_CARDS + HHV_MODEL_COUNT * CARD_END)) {
        *value = card_input(address);
    } else {
        return false;
    }
    return true;
}

bool registers_read_holding(uint16_t address, uint16_t *value)
{
    if (address < HOLDING_PROCESS_END) {
        *value = process_holding(address);
    } else if (within(address, HOLDING_UNIT, HOLDING_SETTINGS_END)) {
        *value = setting(address);
    } else {
        return false;
    }
    return true;
}

static rtu_exception change_settings(const rtu_write *write)
{
    const uint16_t model = setting(HOLDING_MODEL), order = setting(HOLDING_WORD_ORDER);
    const uint16_t moisture_timeout = setting(HOLDING_MOISTURE_TIMEOUT);
    const rtu_exception exception = settings_write(write);
    /* What was written for another model, or in another order, has lost its meaning. */
    if (setting(HOLDING_MODEL) != model || setting(HOLDING_WORD_ORDER) != order) {
        process_begin();
    } else if (setting(HOLDING_MOISTURE_TIMEOUT) != moisture_timeout) {
        process_follow_settings();
    }
    return exception;
}

rtu_exception registers_write(const rtu_write *write)
{
    const uint16_t last = (uint16_t)(write->first + write->count - 1u);
    if (last < HOLDING_PROCESS_END) {
        return process_write(write);
    }
    if (write->first >= HOLDING_UNIT && last < HOLDING_SETTINGS_END) {
        return change_settings(write);
    }
    if (write->first == HOLDING_CHECK_TAG) {
        return check_write(write);
    }
    return RTU_ILLEGAL_ADDRESS;
}

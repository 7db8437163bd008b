/* The meter's own serial commands: log, saved and offset. */
#include "hhv_decimal.h"
#include "hhv_link.h"
#include "handheld_state.h"
#include "handheld_words.h"

#define SAY(literal) hhv_print(HHV_TEXT(literal))

static void field(hhv_text text)
{
    hhv_print_char(',');
    hhv_print(text);
}

static void number_field(float value, uint8_t decimals)
{
    hhv_print_char(',');
    hhv_print_float(value, decimals);
}

/* One line of comma-separated fields, in the order of docs/handheld.md. Later releases may only add to its end. */
static void print_reading(const handheld_reading *reading)
{
    hhv_print_hex(reading->model_id, sizeof reading->model_id);
    field(basis_word(READING_BASIS(reading)));
    field(nth_word(HHV_TEXT("no\0yes"), (reading->flags & FLAG_WET) != 0));
    for (uint8_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const handheld_entry entry = reading->entries[quantity];
        number_field(entry_value(entry), ENTRY_DECIMALS(entry));
    }
    for (uint8_t which = 0; which < VALUE_COUNT; which++) {
        handheld_value result;
        sample_value(reading, which, &result);
        number_field(result.value, 3);
    }
    number_field(from_thousandths((int16_t)reading->half_width), 3);
    number_field(from_thousandths(reading->offset), 3);
    field(basis_word(MODEL_BASIS(reading)));
    hhv_print_char(',');
    hhv_print_status(reading->flags & FLAG_OUTSIDE_TRAINING ? HHV_OUTSIDE_TRAINING : HHV_OK);
}

static void log_command(char *arguments)
{
    uint32_t number;
    handheld_reading reading;
    if (!hhv_parse_unsigned(hhv_next_word(&arguments), &number)) {
        SAY("keeps: ");
        hhv_print_unsigned(KEPT_READINGS);
        SAY("\nnewest: ");
        hhv_print_unsigned(memory_newest());
    } else if (memory_load_reading(number, &reading)) {
        print_reading(&reading);
    } else {
        SAY("none");
    }
    hhv_print_end();
}

/* The number guards a reading that was keyed in while the host was writing its file. */
static void saved_command(char *arguments)
{
    uint32_t number;
    if (hhv_parse_unsigned(hhv_next_word(&arguments), &number) && number == memory_newest()) {
        memory_mark_saved();
        handheld_draw();
    } else {
        SAY("error: not the newest\n");
    }
}

static void offset_command(char *arguments)
{
    const uint8_t model = hhv_find_model(hhv_next_word(&arguments));
    float value;
    int16_t offset = INT16_MAX;
    if (hhv_parse_float(hhv_next_word(&arguments), &value) && !*hhv_next_word(&arguments)) {
        offset = to_thousandths(value);
    }
    if (model == HHV_MODEL_COUNT || offset > MAX_OFFSET || offset < -MAX_OFFSET) {
        SAY("error: give a model and -" MAX_OFFSET_TEXT " to " MAX_OFFSET_TEXT " MJ/kg\n");
    } else if (!hhv_models_sound() || !memory_set_offset(model, offset)) {
        SAY("error: not saved\n");
    } else {
        hhv_app_describe(model);
    }
}

bool hhv_app_command(const char *command, char *arguments)
{
    if (hhv_text_equals(command, HHV_TEXT("log"))) {
        log_command(arguments);
    } else if (hhv_text_equals(command, HHV_TEXT("saved"))) {
        saved_command(arguments);
    } else if (hhv_text_equals(command, HHV_TEXT("offset"))) {
        offset_command(arguments);
    } else if (hhv_text_equals(command, HHV_TEXT("help"))) {
        SAY("log [NUMBER]\nsaved NUMBER\noffset MODEL MJ/KG\n");
    } else {
        return false;
    }
    return true;
}

void hhv_app_describe(uint8_t model)
{
    const int16_t offset = settings.offsets[model];
    SAY("offset: ");
    if (offset > 0) {
        hhv_print_char('+');
    }
    hhv_print_float(from_thousandths(offset), 3);
    SAY(" MJ/kg ");
    hhv_print(basis_word(hhv_model_basis(model)));
    hhv_print_end();
}

/* What each screen shows. */
#include "hhv_decimal.h"
#include "handheld_editor.h"
#include "handheld_keypad.h"
#include "handheld_lcd.h"
#include "handheld_state.h"
#include "handheld_words.h"

#define SAY(literal) put_text(HHV_TEXT(literal))

static const float units_per_mj[UNIT_COUNT] HHV_FLASH = {1.0f, 1000.0f / 4.1868f, 1000.0f / 2.326f};

static char cells[LCD_CELLS];
static uint8_t cell;
static uint8_t line_end;

static void move_to(uint8_t line, uint8_t column)
{
    cell = (uint8_t)(line * LCD_COLUMNS + column);
    line_end = line ? LCD_CELLS : LCD_COLUMNS;
}

static void put(char character)
{
    if (character == '\n') {
        move_to(1, 0);
    } else if (cell < line_end) {
        cells[cell++] = character;
    }
}

static void put_text(hhv_text text)
{
    for (char character; (character = (char)hhv_flash_byte(text)) != '\0'; text++) {
        put(character);
    }
}

static void put_ram(const char *text)
{
    while (*text) {
        put(*text++);
    }
}

static void put_unsigned(uint32_t value)
{
    char text[HHV_UNSIGNED_TEXT_BYTES];
    put_ram(hhv_format_unsigned(text, value));
}

static void put_float(float value, uint8_t decimals)
{
    /* Two of these fit on a line, so a number is shown whole or not at all. */
    char text[8];
    hhv_format_float(text, sizeof text, value, decimals);
    put_ram(text);
}

static void put_basis(uint8_t basis)
{
    put(' ');
    put_text(basis_word(basis));
}

static void put_quantity(uint8_t quantity)
{
    static const char names[] HHV_FLASH =
        "Carbon\0Hydrogen\0Nitrogen\0Oxygen\0Sulfur\0Ash\0Volatile\0Fixed C\0Moisture\0Moisture";
    put_text(nth_word(names, quantity));
}

static void put_model_name(uint8_t index)
{
    hhv_text name;
    hhv_flash_copy(&name, &hhv_registry[index].name, sizeof name);
    put_text(name);
}

static void put_editor(void)
{
    put_ram(editor_text());
    put('_');
}

static void draw_entry(void)
{
    const uint8_t quantity = handheld.quantity;
    uint8_t basis = settings.basis;
    if (quantity >= QUANTITY_MOISTURE_AD) {
        basis = quantity == QUANTITY_MOISTURE_AD ? HHV_BASIS_AD : HHV_BASIS_AR;
    } else if (quantity == QUANTITY_ASH && basis == HHV_BASIS_DAF) {
        basis = HHV_BASIS_DRY;
    }
    put_quantity(quantity);
    put_basis(basis);
    if (sample_is_wet() && (quantity == QUANTITY_H || quantity == QUANTITY_O)) {
        SAY(" +H2O");
    }
    if (editor_entry() == NO_ENTRY && !handheld_includes(handheld.prompts.required, quantity)) {
        move_to(1, 6);
        SAY("#:skip");
    }
    move_to(1, 13);
    SAY("wt%\n");
    put_editor();
}

static void draw_refusal(void)
{
    if (handheld.refusal.quantity < QUANTITY_COUNT) {
        SAY("Refused:");
        put_quantity(handheld.refusal.quantity);
        SAY("\nis out of range");
    } else {
        SAY("Refused: the sum\nis ");
        put_float(handheld.refusal.sum, 1);
        SAY(" wt%");
    }
}

static void draw_result(void)
{
    const handheld_reading *const reading = &handheld.reading;
    handheld_value shown;
    sample_value(reading, handheld.page, &shown);
    float scale;
    hhv_flash_copy(&scale, &units_per_mj[settings.unit], sizeof scale);
    const uint8_t decimals = settings.unit == UNIT_MJ ? 2 : 0;

    put_text(nth_word(HHV_TEXT("HHV\0Net"), handheld.page == NET || handheld.page == NET_AR));
    put_basis(handheld.page >= GROSS_AR ? HHV_BASIS_AR : READING_BASIS(reading));
    put_text(nth_word(HHV_TEXT(" MJ/kg\0 kcal/kg\0 Btu/lb"), settings.unit));
    if (reading->offset) {
        move_to(1, 12);
        SAY("adj");
    }
    if (reading->flags & FLAG_OUTSIDE_TRAINING) {
        move_to(1, 15);
        put('!');
    }
    put('\n');
    put_float(shown.value * scale, decimals);
    if (reading->half_width) {
        put(LCD_PLUS_MINUS);
        put_float(shown.half_width * scale, decimals);
    }
}

/* The two screens from which a sample starts warn that it will cost a reading. */
static void put_keys(hhv_text keys, uint8_t kept_columns)
{
    put_text(keys);
    if (memory_is_full()) {
        move_to(1, kept_columns);
        SAY("  LOG FULL  ");
    }
}

static void draw_done(void)
{
    if (handheld.number) {
        SAY("Saved: no.");
        put_unsigned(handheld.number);
    } else {
        SAY("NOT SAVED");
    }
    put_keys(HHV_TEXT("\n#:next  C:home"), 6);
}

static void draw_log(void)
{
    SAY("No.");
    put_unsigned(handheld.number);
    put(' ');
    uint8_t model = 0;
    while (model < HHV_MODEL_COUNT && memcmp(&settings.model_ids[model], handheld.reading.model_id, 4) != 0) {
        model++;
    }
    if (model < HHV_MODEL_COUNT) {
        put_model_name(model);
    } else {
        SAY("old model");
    }
    SAY("\n#:show  D:older");
}

static void draw_offset(void)
{
    put_model_name(settings.model);
    move_to(0, 9);
    SAY(" offset\n");
    put(handheld.negative ? '-' : '+');
    put_editor();
    move_to(1, 7);
    SAY("MJ/kg");
    put_basis(hhv_model_basis(settings.model));
}

static void draw_screen(void)
{
    switch (handheld.screen) {
    case SCREEN_FUEL:
        SAY("Fuel: ");
        put_model_name(settings.model);
        put_keys(HHV_TEXT("\n#:OK D:> A:menu"), 4);
        return;
    case SCREEN_BASIS:
        SAY("Basis: ");
        put_text(nth_word(HHV_TEXT("\0as rec'd\0air-dried\0dry\0daf"), settings.basis));
        break;
    case SCREEN_WET: put_text(nth_word(HHV_TEXT("H,O exclude H2O\0H,O include H2O"), settings.wet != 0)); break;
    case SCREEN_ENTRY: draw_entry(); return;
    case SCREEN_REFUSED: draw_refusal(); return;
    case SCREEN_RESULT: draw_result(); return;
    case SCREEN_DONE: draw_done(); return;
    case SCREEN_MENU: SAY("1:Readings\n2:Site offset"); return;
    case SCREEN_LOG: draw_log(); return;
    default: draw_offset(); return;
    }
    SAY("\n#:OK  D:change");
}

void handheld_draw(void)
{
    memset(cells, ' ', sizeof cells);
    move_to(0, 0);
    if (!hhv_models_sound()) {
        SAY("SELF-TEST FAILED\nFlash it again");
    } else if (handheld.notice) {
        put_text(handheld.notice);
        move_to(1, 15);
        put(KEY_ACCEPT);
    } else {
        draw_screen();
    }
    lcd_show(cells);
}

/* What each key does on each screen. */
#include "hhv_basis.h"
#include "hhv_float.h"
#include "handheld_editor.h"
#include "handheld_keypad.h"
#include "handheld_state.h"

#define FORWARD 1
#define BACKWARD (-1)

handheld_state handheld;

static uint8_t next_of(uint8_t index, uint8_t count)
{
    return ++index < count ? index : 0;
}

static void warn_unsaved(void)
{
    handheld.notice = HHV_TEXT("NOT SAVED: the\nmemory is worn");
}

static void clear_entries(void)
{
    memset(handheld.reading.entries, 0xFF, sizeof handheld.reading.entries);
}

static bool asks_if_wet(void)
{
    return settings.basis <= HHV_BASIS_AD && (handheld.prompts.asked & (1u << QUANTITY_H | 1u << QUANTITY_O));
}

static void show_reading(void)
{
    handheld.screen = SCREEN_RESULT;
    handheld.page = GROSS;
    if (handheld.reading.flags & FLAG_OUTSIDE_TRAINING) {
        handheld.notice = HHV_TEXT("! Unlike the\ntraining fuels");
    }
}

static void measure(void)
{
    /* What was typed before a change of basis may not belong to this analysis. */
    for (uint8_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (!handheld_includes(handheld.prompts.asked, quantity)) {
            handheld.reading.entries[quantity] = NO_ENTRY;
        }
    }
    if (!sample_measure(&handheld.reading, &handheld.refusal)) {
        handheld.screen = SCREEN_REFUSED;
        return;
    }
    handheld.browsing = false;
    show_reading();
    /* Saved before it is shown, so a power cut cannot take a reading that someone has seen. */
    if (memory_save_reading(&handheld.reading)) {
        handheld.number = memory_newest();
    } else {
        handheld.number = 0;
        warn_unsaved();
    }
}

/* Goes to the nearest prompt from `quantity` on, or to what lies beyond the prompts. */
static void ask(int8_t quantity, int8_t step)
{
    for (; quantity >= 0 && quantity < QUANTITY_COUNT; quantity = (int8_t)(quantity + step)) {
        if (handheld_includes(handheld.prompts.asked, (uint8_t)quantity)) {
            handheld.screen = SCREEN_ENTRY;
            handheld.quantity = (uint8_t)quantity;
            editor_begin(handheld.reading.entries[quantity]);
            return;
        }
    }
    if (step == FORWARD) {
        measure();
    } else {
        handheld.screen = asks_if_wet() ? SCREEN_WET : SCREEN_BASIS;
    }
}

static void begin_entries(void)
{
    memory_save_settings();
    ask(0, FORWARD);
}

static void on_fuel(char key)
{
    if (key == KEY_CHANGE) {
        settings.model = next_of(settings.model, HHV_MODEL_COUNT);
    } else if (key == KEY_BACK) {
        handheld.screen = SCREEN_MENU;
    } else if (key == KEY_ACCEPT) {
        clear_entries();
        handheld.screen = SCREEN_BASIS;
    }
}

static void on_basis(char key)
{
    if (key == KEY_CHANGE) {
        settings.basis = (uint8_t)(settings.basis % BASIS_COUNT + HHV_BASIS_AR);
    } else if (key == KEY_BACK) {
        handheld.screen = SCREEN_FUEL;
    } else if (key == KEY_ACCEPT) {
        const handheld_prompts *const prompts = handheld_models[settings.model].prompts;
        hhv_flash_copy(&handheld.prompts, &prompts[settings.basis - HHV_BASIS_AR], sizeof handheld.prompts);
        if (asks_if_wet()) {
            handheld.screen = SCREEN_WET;
        } else {
            begin_entries();
        }
    }
}

static void on_wet(char key)
{
    if (key == KEY_CHANGE) {
        settings.wet = !settings.wet;
    } else if (key == KEY_BACK) {
        handheld.screen = SCREEN_BASIS;
    } else if (key == KEY_ACCEPT) {
        begin_entries();
    }
}

static void on_entry(char key)
{
    editor_key(key);
    const handheld_entry entry = editor_entry();
    const bool too_large = entry_value(entry) >= 100.0f;
    if (key == KEY_BACK) {
        handheld.reading.entries[handheld.quantity] = entry;
        ask((int8_t)(handheld.quantity - 1), BACKWARD);
    } else if (key != KEY_ACCEPT) {
        return;
    } else if (too_large) {
        handheld.notice = HHV_TEXT("Refused: must be\nunder 100 wt%");
        editor_begin(entry);
    } else if (entry != NO_ENTRY || !handheld_includes(handheld.prompts.required, handheld.quantity)) {
        handheld.reading.entries[handheld.quantity] = entry;
        ask((int8_t)(handheld.quantity + 1), FORWARD);
    }
}

static void on_refused(char key)
{
    if (key == KEY_ACCEPT || key == KEY_BACK) {
        const uint8_t quantity = handheld.refusal.quantity;
        ask((int8_t)(quantity < QUANTITY_COUNT ? quantity : 0), FORWARD);
    }
}

/* Goes to the nearest value from `page` on that the reading gives, or to what lies beyond the values. */
static void turn_to(int8_t page, int8_t step)
{
    const int8_t pages = READING_BASIS(&handheld.reading) == HHV_BASIS_AR ? GROSS_AR : VALUE_COUNT;
    for (; page >= 0 && page < VALUE_COUNT; page = (int8_t)(page + step)) {
        handheld_value shown;
        sample_value(&handheld.reading, (uint8_t)page, &shown);
        if (page < pages && !hhv_is_nan(shown.value)) {
            handheld.screen = SCREEN_RESULT;
            handheld.page = (uint8_t)page;
            return;
        }
    }
    if (handheld.browsing) {
        handheld.screen = SCREEN_LOG;
    } else if (step == FORWARD) {
        handheld.screen = SCREEN_DONE;
    } else {
        ask(QUANTITY_COUNT - 1, BACKWARD);
    }
}

static void on_result(char key)
{
    if (key == KEY_CHANGE) {
        settings.unit = next_of(settings.unit, UNIT_COUNT);
        memory_save_settings();
    } else if (key == KEY_BACK) {
        turn_to((int8_t)(handheld.page - 1), BACKWARD);
    } else if (key == KEY_ACCEPT) {
        turn_to((int8_t)(handheld.page + 1), FORWARD);
    }
}

static void on_done(char key)
{
    if (key == KEY_BACK) {
        turn_to(VALUE_COUNT - 1, BACKWARD);
    } else if (key == KEY_ACCEPT) {
        clear_entries();
        ask(0, FORWARD);
    }
}

/* Goes to the next older reading that can be read, and from the oldest to the newest. */
static void browse(void)
{
    for (uint8_t tried = 0; tried < KEPT_READINGS; tried++) {
        if (memory_newest() - --handheld.number >= KEPT_READINGS) {
            handheld.number = memory_newest();
        }
        if (memory_load_reading(handheld.number, &handheld.reading)) {
            handheld.screen = SCREEN_LOG;
            handheld.browsing = true;
            return;
        }
    }
    handheld.screen = SCREEN_MENU;
    handheld.notice = HHV_TEXT("No readings yet");
}

static void on_menu(char key)
{
    if (key == KEY_BACK) {
        handheld.screen = SCREEN_FUEL;
    } else if (key == '1') {
        handheld.number = memory_newest() + 1;
        browse();
    } else if (key == '2') {
        const int16_t offset = settings.offsets[settings.model];
        handheld.screen = SCREEN_OFFSET;
        handheld.negative = offset < 0;
        editor_begin(ENTRY((uint16_t)(handheld.negative ? -offset : offset), 3));
    }
}

static void on_log(char key)
{
    if (key == KEY_CHANGE) {
        browse();
    } else if (key == KEY_BACK) {
        handheld.screen = SCREEN_MENU;
    } else if (key == KEY_ACCEPT) {
        show_reading();
    }
}

static void on_offset(char key)
{
    editor_key(key);
    if (key == KEY_CHANGE) {
        handheld.negative = !handheld.negative;
    } else if (key == KEY_BACK) {
        handheld.screen = SCREEN_MENU;
    } else if (key == KEY_ACCEPT) {
        const handheld_entry entry = editor_entry();
        const int16_t size = entry == NO_ENTRY ? 0 : to_thousandths(entry_value(entry));
        if (size > MAX_OFFSET) {
            handheld.notice = HHV_TEXT("Refused: at most\n" MAX_OFFSET_TEXT " MJ/kg");
            editor_begin(entry);
        } else if (memory_set_offset(settings.model, (int16_t)(handheld.negative ? -size : size))) {
            handheld.notice = HHV_TEXT("Offset saved");
            handheld.screen = SCREEN_FUEL;
        } else {
            warn_unsaved();
        }
    }
}

void handheld_key(char key)
{
    const bool covered = handheld.notice != NULL;
    handheld.notice = NULL;
    if (key == KEY_CANCEL) {
        handheld.screen = SCREEN_FUEL;
        return;
    }
    /* Whoever retypes a refused number at once means its first digit too. Other keys only lift the notice. */
    const bool typing = key == KEY_POINT || (key >= '0' && key <= '9');
    if (covered && !typing) {
        return;
    }
    switch (handheld.screen) {
    case SCREEN_FUEL: on_fuel(key); break;
    case SCREEN_BASIS: on_basis(key); break;
    case SCREEN_WET: on_wet(key); break;
    case SCREEN_ENTRY: on_entry(key); break;
    case SCREEN_REFUSED: on_refused(key); break;
    case SCREEN_RESULT: on_result(key); break;
    case SCREEN_DONE: on_done(key); break;
    case SCREEN_MENU: on_menu(key); break;
    case SCREEN_LOG: on_log(key); break;
    default: on_offset(key); break;
    }
}

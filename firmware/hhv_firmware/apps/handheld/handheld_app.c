/* The handheld meter: a keypad and a display, beside the serial protocol. */
#include "hhv_app.h"
#include "hhv_link.h"
#include "handheld_keypad.h"
#include "handheld_lcd.h"
#include "handheld_state.h"

void hhv_app_setup(void)
{
    memory_begin();
    lcd_begin();
    keypad_begin();
    handheld_draw();
    hhv_link_begin();
}

void hhv_app_loop(void)
{
    hhv_link_poll();
    const char key = keypad_poll();
    if (key && hhv_models_sound()) {
        handheld_key(key);
        handheld_draw();
    }
}

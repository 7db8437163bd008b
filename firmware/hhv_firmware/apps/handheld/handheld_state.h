/* Where the user is. handheld_keys.c changes it, and handheld_screens.c draws it. */
#ifndef HANDHELD_STATE_H
#define HANDHELD_STATE_H

#include "handheld_sample.h"

enum {
    SCREEN_FUEL,
    SCREEN_BASIS,
    SCREEN_WET,
    SCREEN_ENTRY,
    SCREEN_REFUSED,
    SCREEN_RESULT,
    SCREEN_DONE,
    SCREEN_MENU,
    SCREEN_LOG,
    SCREEN_OFFSET
};

typedef struct {
    uint8_t screen;
    hhv_text notice;  /* if not null, it covers the screen until the next key */
    uint8_t quantity; /* that SCREEN_ENTRY asks for */
    uint8_t page;     /* the value that SCREEN_RESULT shows */
    bool browsing;    /* the reading is from the log */
    bool negative;    /* the offset being typed */
    uint32_t number;  /* of the reading; 0 if it could not be saved */
    handheld_prompts prompts;
    handheld_refusal refusal;
    handheld_reading reading;
} handheld_state;

extern handheld_state handheld;

static inline bool handheld_includes(uint16_t quantities, uint8_t quantity)
{
    return (quantities >> quantity & 1) != 0;
}

void handheld_key(char key);
void handheld_draw(void);

#endif

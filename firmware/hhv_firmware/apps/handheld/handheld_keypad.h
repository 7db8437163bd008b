/* A 4 x 4 key matrix without diodes, debounced. */
#ifndef HANDHELD_KEYPAD_H
#define HANDHELD_KEYPAD_H

/* The keys beside the digits. */
#define KEY_ACCEPT '#'
#define KEY_POINT '*'
#define KEY_BACK 'A'
#define KEY_BACKSPACE 'B'
#define KEY_CANCEL 'C'
#define KEY_CHANGE 'D'

void keypad_begin(void);
/* Call it every few milliseconds. Returns a key's label once for each press, and otherwise 0. */
char keypad_poll(void);

#endif

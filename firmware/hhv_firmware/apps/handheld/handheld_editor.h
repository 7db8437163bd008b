/* The number being typed: up to four digits, of which up to three are decimals. */
#ifndef HANDHELD_EDITOR_H
#define HANDHELD_EDITOR_H

#include "handheld_memory.h"

/* Starts from an earlier value, which the first digit replaces and a backspace edits. */
void editor_begin(handheld_entry entry);
/* Takes a digit, the decimal point or the backspace, and ignores other keys. */
void editor_key(char key);
const char *editor_text(void);
/* NO_ENTRY until a digit has been typed. */
handheld_entry editor_entry(void);

#endif

/* The serial protocol: typed commands for a person, and checked frames for a program (docs/protocol.md). */
#ifndef HHV_LINK_H
#define HHV_LINK_H

#include <stdbool.h>
#include <stdint.h>

#include "hhv_print.h"

#define HHV_LINK_BAUD 115200

void hhv_link_begin(void);
/* Takes every waiting byte, and answers what they complete. */
void hhv_link_poll(void);

/* Cuts the next word off `*line`. Returns an empty string at the end of the line. */
char *hhv_next_word(char **line);
/* The index of the model with this name, or HHV_MODEL_COUNT. */
uint8_t hhv_find_model(const char *name);

/* An application that uses the link defines these two. */

/* Runs a command that the link does not know, or returns false. It also gets "help", to add its own lines.
 * A host repeats a command whose reply was lost, so running one twice must do no harm. */
bool hhv_app_command(const char *command, char *arguments);
/* Adds "key: value" lines to a model's description. */
void hhv_app_describe(uint8_t model);

#endif

/* Answers "p TEXT" with the parsed float's bits, and "f BITS DECIMALS SIZE" with its text. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hhv_decimal.h"
#include "hhv_float.h"

int main(void)
{
    char line[512];
    while (fgets(line, sizeof line, stdin)) {
        unsigned bits, decimals, size;
        float value;
        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "f %u %u %u", &bits, &decimals, &size) == 3) {
            char *text = malloc(size);
            uint8_t length = hhv_format_float(text, (uint8_t)size, hhv_float_from_bits(bits), (uint8_t)decimals);
            puts(length == strlen(text) ? text : "wrong length");
            free(text);
        } else if (hhv_parse_float(line + 2, &value)) {
            printf("%u\n", (unsigned)hhv_float_bits(value));
        } else {
            puts("refused");
        }
    }
    return 0;
}

/* A 16 x 2 HD44780 display on four data lines, with R/W tied low. */
#ifndef HANDHELD_LCD_H
#define HANDHELD_LCD_H

#define LCD_COLUMNS 16
#define LCD_CELLS 32

/* The character ROM has no plus-minus sign, so the driver draws one. simavr 1.6 keeps the first two
 * user-defined characters in the memory of the second line, which is why this is the third. */
#define LCD_PLUS_MINUS '\2'

void lcd_begin(void);
/* Takes about 4 ms. */
void lcd_show(const char cells[LCD_CELLS]);

#endif

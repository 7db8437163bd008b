#include "hhv_decimal.h"

#include <string.h>

#include "hhv_float.h"

/* The largest float has 39 digits. */
#define DIGITS 42
#define MANTISSA_BITS 24
#define IMPLICIT_BIT UINT32_C(0x800000)
/* With a fraction in [0.5, 1), the binary exponents of the smallest normal float and of the largest. */
#define MIN_EXPONENT (-125)
#define GREATEST_EXPONENT 128

/* 0.digit[0]digit[1]... times ten to the `point`. Unless it is zero, digit[0] is not. */
typedef struct {
    uint8_t digit[DIGITS];
    int16_t point;
    bool inexact; /* something that was not zero fell off the end */
} decimal;

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static uint8_t digit_at(const decimal *number, int16_t place)
{
    return place >= 0 && place < DIGITS ? number->digit[place] : 0;
}

static void carry_out(decimal *number)
{
    number->inexact |= number->digit[DIGITS - 1] != 0;
    memmove(number->digit + 1, number->digit, DIGITS - 1);
    number->digit[0] = 1;
    number->point++;
}

static void times_two(decimal *number)
{
    uint8_t carry = 0;
    for (uint8_t place = DIGITS; place--;) {
        uint8_t doubled = (uint8_t)(number->digit[place] * 2 + carry);
        carry = doubled >= 10;
        number->digit[place] = carry ? (uint8_t)(doubled - 10) : doubled;
    }
    if (carry) {
        carry_out(number);
    }
}

static void halve(decimal *number)
{
    uint8_t odd = number->digit[0] == 1;
    if (odd) {
        memmove(number->digit, number->digit + 1, DIGITS - 1);
        number->digit[DIGITS - 1] = 0;
        number->point--;
    }
    for (uint8_t place = 0; place < DIGITS; place++) {
        uint8_t dividend = (uint8_t)(number->digit[place] + (odd ? 10 : 0));
        number->digit[place] = dividend >> 1;
        odd = dividend & 1;
    }
    number->inexact |= odd != 0;
}

/* Rounds half to even, so that only the digits before `kept` matter. */
static void round_to(decimal *number, int16_t kept)
{
    if (kept < 0 || kept >= DIGITS) {
        return;
    }
    uint8_t place = (uint8_t)kept;
    uint8_t breaks_tie = (uint8_t)(number->inexact | (digit_at(number, (int16_t)(kept - 1)) & 1));
    uint8_t first_dropped = number->digit[place];
    number->digit[place] = 0;
    for (uint8_t rest = place; rest < DIGITS; rest++) {
        breaks_tie |= number->digit[rest];
        number->digit[rest] = 0;
    }
    if (first_dropped < (breaks_tie ? 5 : 6)) {
        return;
    }
    while (place--) {
        if (++number->digit[place] < 10) {
            return;
        }
        number->digit[place] = 0;
    }
    carry_out(number);
}

static bool take_sign(const char **text)
{
    bool negative = **text == '-';
    if (negative || **text == '+') {
        ++*text;
    }
    return negative;
}

static bool read_decimal(const char *text, decimal *number)
{
    bool any_digit = false, after_point = false;
    uint8_t count = 0;
    memset(number, 0, sizeof *number);
    for (; is_digit(*text) || (*text == '.' && !after_point); text++) {
        if (*text == '.') {
            after_point = true;
            continue;
        }
        any_digit = true;
        number->point = (int16_t)(number->point + !after_point);
        if (count == 0 && *text == '0') {
            number->point--;
        } else if (count < DIGITS) {
            number->digit[count++] = (uint8_t)(*text - '0');
        } else {
            number->inexact |= *text != '0';
        }
    }
    if ((*text | 0x20) != 'e') {
        return any_digit && *text == '\0';
    }
    text++;
    bool negative = take_sign(&text);
    uint32_t exponent;
    if (!hhv_parse_unsigned(text, &exponent)) {
        return false;
    }
    int16_t shift = exponent > 9999 ? 9999 : (int16_t)exponent; /* far past any float, and safe to add */
    number->point = (int16_t)(negative ? number->point - shift : number->point + shift);
    return any_digit;
}

/* The bits of the nearest float, or at least HHV_INFINITY_BITS on overflow. */
static uint32_t nearest_float(decimal *number)
{
    if (number->digit[0] == 0) {
        return 0;
    }
    int16_t exponent = 0;
    for (; number->point > 0; exponent++) {
        if (exponent == GREATEST_EXPONENT) {
            return HHV_INFINITY_BITS;
        }
        halve(number);
    }
    for (; (number->point < 0 || number->digit[0] < 5) && exponent > MIN_EXPONENT; exponent--) {
        times_two(number);
    }
    for (uint8_t bit = 0; bit < MANTISSA_BITS; bit++) {
        times_two(number);
    }
    round_to(number, number->point);
    uint32_t mantissa = 0;
    for (int16_t place = 0; place < number->point; place++) {
        mantissa = mantissa * 10 + number->digit[place];
    }
    /* The implicit bit adds the last one to the exponent, and a subnormal has none. */
    return (uint32_t)(exponent - MIN_EXPONENT) * IMPLICIT_BIT + mantissa;
}

bool hhv_parse_float(const char *text, float *value)
{
    uint32_t bits = HHV_NAN_BITS;
    if ((text[0] | 0x20) != 'n' || (text[1] | 0x20) != 'a' || (text[2] | 0x20) != 'n' || text[3] != '\0') {
        decimal number;
        bool negative = take_sign(&text);
        if (!read_decimal(text, &number) || (bits = nearest_float(&number)) >= HHV_INFINITY_BITS) {
            return false;
        }
        if (negative) {
            bits |= HHV_SIGN_BIT;
        }
    }
    *value = hhv_float_from_bits(bits);
    return true;
}

static void expand(uint32_t magnitude, decimal *number)
{
    char buffer[HHV_UNSIGNED_TEXT_BYTES];
    uint8_t biased = (uint8_t)(magnitude / IMPLICIT_BIT);
    uint32_t mantissa = magnitude % IMPLICIT_BIT + (biased ? IMPLICIT_BIT : 0);
    int16_t exponent = (int16_t)((biased ? biased - 1 : 0) + MIN_EXPONENT - MANTISSA_BITS);
    read_decimal(hhv_format_unsigned(buffer, mantissa), number);
    for (; exponent > 0; exponent--) {
        times_two(number);
    }
    for (; exponent < 0; exponent++) {
        halve(number);
    }
}

uint8_t hhv_format_float(char *text, uint8_t size, float value, uint8_t decimals)
{
    uint32_t bits = hhv_float_bits(value), magnitude = bits & ~HHV_SIGN_BIT;
    bool finite = magnitude < HHV_INFINITY_BITS, nan = magnitude > HHV_INFINITY_BITS;
    bool negative = bits != magnitude && !nan;
    int16_t whole = 3;
    decimal number;
    if (finite) {
        expand(magnitude, &number);
        round_to(&number, (int16_t)(number.point + decimals));
        negative &= number.digit[0] != 0 && number.point + decimals > 0;
        whole = number.point > 0 ? number.point : 1;
    } else {
        decimals = 0;
    }
    int16_t length = (int16_t)(negative + whole + (decimals ? decimals + 1 : 0));
    if (length >= size) {
        *text = '\0';
        return 0;
    }
    if (negative) {
        *text++ = '-';
    }
    if (finite) {
        for (int16_t offset = (int16_t)-whole; offset < decimals; offset++) {
            if (offset == 0) {
                *text++ = '.';
            }
            *text++ = (char)('0' + digit_at(&number, (int16_t)(number.point + offset)));
        }
    } else {
        *text++ = nan ? 'n' : 'i';
        *text++ = nan ? 'a' : 'n';
        *text++ = nan ? 'n' : 'f';
    }
    *text = '\0';
    return (uint8_t)length;
}

bool hhv_parse_unsigned(const char *text, uint32_t *value)
{
    uint8_t count = 0;
    *value = 0;
    for (; count < 9 && is_digit(*text); text++, count++) {
        *value = *value * 10 + (uint8_t)(*text - '0');
    }
    return count > 0 && *text == '\0';
}

char *hhv_format_unsigned(char buffer[HHV_UNSIGNED_TEXT_BYTES], uint32_t value)
{
    char *first = buffer + HHV_UNSIGNED_TEXT_BYTES - 1;
    *first = '\0';
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return first;
}

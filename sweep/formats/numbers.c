#include "sweep/formats/numbers.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

enum { SHORT_NUMBER = 64, LONGEST_DIGIT_RUN = 18 };

static bool is_hexadecimal(text_token token)
{
    return memchr(token.start, 'x', token.length) || memchr(token.start, 'X', token.length);
}

/* Writes the number as C spells it, in at most two bytes more than its length. */
static void spell(char *spelt, text_token token)
{
    bool is_decimal = !is_hexadecimal(token);
    for (size_t i = 0; i < token.length; i++) {
        char letter = token.start[i];
        if (is_decimal && i > 0 && (letter == '+' || letter == '-') && isdigit((uint8_t)token.start[i - 1]))
            *spelt++ = 'e';
        *spelt++ = (char)(is_decimal && isalpha((uint8_t)letter) && strchr("dDqQ", letter) ? 'e' : letter);
    }
    *spelt = '\0';
}

double number_value(text_token token)
{
    char room[SHORT_NUMBER], *spelt = token.length + 2 <= sizeof room ? room : need(malloc(token.length + 2));
    spell(spelt, token);
    double value = strtod(spelt, NULL);
    if (spelt != room)
        free(spelt);
    return value;
}

/* Powers of ten are exact in a double up to here. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Adds a run of digits to a number, which may wrap around, and returns its end. */
static const char *take_digits(uint64_t *whole, const char *next, const char *end)
{
    uint64_t value = *whole;
    for (; next < end && text_is_digit(*next); next++)
        value = value * 10 + (uint64_t)(*next - '0');
    *whole = value;
    return next;
}

number_estimate number_estimate_of(text_token token)
{
    const char *next = token.start + (token.start[0] == '+' || token.start[0] == '-'),
               *end = token.start + token.length;
    const char *point = NULL;
    for (; next < end && (*next == '0' || *next == '.'); next++)
        point = *next == '.' ? next : point;
    const char *first = next;
    uint64_t whole = 0;
    next = take_digits(&whole, next, end);
    if (next < end && *next == '.') {
        point = next;
        next = take_digits(&whole, next + 1, end);
    }
    uint32_t digits = (uint32_t)(next - first) - (point && point > first);
    int64_t power = point ? point + 1 - next : 0;
    if (end - next == strlen("e+00") && (*next == 'e' || *next == 'E') && !isdigit((uint8_t)next[1])) {
        power += (next[1] == '-' ? -1 : 1) * (10 * (int64_t)(next[2] - '0') + next[3] - '0');
        next = end;
    }
    if (next < end || digits > LONGEST_DIGIT_RUN + 1)
        return (number_estimate){number_value(token), is_hexadecimal(token) ? DBL_DECIMAL_DIG : digits};
    double factor = llabs(power) < (int64_t)COUNT_OF(powers_of_ten) ? powers_of_ten[llabs(power)]
                                                                    : pow(10, fabs((double)power));
    double size = power < 0 ? (double)whole / factor : (double)whole * factor;
    return (number_estimate){token.start[0] == '-' ? -size : size, digits};
}

uint32_t number_digits(text_token token)
{
    return number_estimate_of(token).digits;
}

number_error number_error_of(long double expected, long double found)
{
    double size = (double)fabsl(expected);
    if (expected == found || (isnan(expected) && isnan(found)))
        return (number_error){0, 0, size};
    long double gap = fabsl(found - expected);
    if (!isfinite(gap))
        return (number_error){INFINITY, INFINITY, size};
    return (number_error){(double)gap, expected == 0 ? 1 : (double)(gap / fabsl(expected)), size};
}

/* False where even MPFR's exponents cannot hold it. */
static bool read_exactly(mpfr_t value, text_token token)
{
    char *spelt = need(malloc(token.length + 2));
    spell(spelt, token);
    int32_t rounding = mpfr_strtofr(value, spelt, NULL, is_hexadecimal(token) ? 16 : 10, MPFR_RNDN);
    free(spelt);
    return rounding == 0 || mpfr_regular_p(value);
}

static number_error find_error_exactly(text_token expected, text_token found)
{
    /* Four bits hold any digit, so two numbers that differ in one still do. */
    mpfr_prec_t bits = 4 * (mpfr_prec_t)(expected.length + found.length) + 64;
    mpfr_t a, b;
    mpfr_inits2(bits, a, b, (mpfr_ptr)NULL);
    bool is_in_range = read_exactly(a, expected);
    is_in_range &= read_exactly(b, found);
    number_error error = {INFINITY, INFINITY, fabs(mpfr_get_d(a, MPFR_RNDN))};
    if (is_in_range && (mpfr_equal_p(a, b) || (mpfr_nan_p(a) && mpfr_nan_p(b)))) {
        error.absolute = error.relative = 0;
    } else if (is_in_range && mpfr_number_p(a) && mpfr_number_p(b)) {
        /* Rounded away from zero, so that no error is too small for a double to show. */
        mpfr_sub(b, b, a, MPFR_RNDN);
        error.absolute = fabs(mpfr_get_d(b, MPFR_RNDA));
        mpfr_div(b, b, a, MPFR_RNDN);
        error.relative = mpfr_zero_p(a) ? 1 : fabs(mpfr_get_d(b, MPFR_RNDA));
    }
    mpfr_clears(a, b, (mpfr_ptr)NULL);
    return error;
}

static bool fits_double(text_token token, double value)
{
    return isnormal(value) && !is_hexadecimal(token) && number_digits(token) <= DBL_DECIMAL_DIG;
}

/* What was printed from two doubles is as far apart as they were. */
number_error number_error_of_text(text_token expected, text_token found)
{
    double a = number_value(expected), b = number_value(found);
    return a != b && fits_double(expected, a) && fits_double(found, b) ? number_error_of(a, b)
                                                                       : find_error_exactly(expected, found);
}

bool number_next_digits(digit_run *run, text_token token)
{
    const char *from = run->digits.start ? run->digits.start + run->digits.length : token.start;
    const char *token_end = token.start + token.length, *start = from;
    while (start < token_end && !isdigit((uint8_t)*start))
        start++;
    const char *end = start;
    uint64_t value = 0;
    for (; end < token_end && isdigit((uint8_t)*end); end++)
        value = end - start < LONGEST_DIGIT_RUN ? value * 10 + (uint64_t)(*end - '0') : UINT64_MAX;
    *run = (digit_run){text_word(from, start), text_word(start, end), value};
    return end > start;
}

bool number_differ_only_in_digits(text_token a, text_token b)
{
    for (digit_run x = {0}, y = {0};;) {
        bool has_x = number_next_digits(&x, a), has_y = number_next_digits(&y, b);
        if (has_x != has_y || !text_are_same(x.before, y.before))
            return false;
        if (!has_x)
            return true;
    }
}

/* The values of printed numbers, with all their digits. */
#ifndef RIFFLE_FORMATS_NUMBERS_H
#define RIFFLE_FORMATS_NUMBERS_H

#include "sweep/formats/text.h"

/* How far a value is from the expected one. Both errors are infinite where a number meets an infinity or a NaN,
 * and 0 only for equal values. Against a zero, the relative error is 1. */
typedef struct {
    double absolute, relative;
    double expected_size; /* the magnitude of the expected value */
} number_error;

number_error number_error_of(long double expected, long double found);
number_error number_error_of_text(text_token expected, text_token found);

/* The nearest double. */
double number_value(text_token token);

/* What is cheap to tell of a number: its value to about 15 digits, and how many it shows. */
typedef struct {
    double value;
    uint32_t digits;
} number_estimate;

number_estimate number_estimate_of(text_token token);

/* The significant digits that it shows. */
uint32_t number_digits(text_token token);

/* A run of digits within a token of any kind, such as the 12 of out_12. */
typedef struct {
    text_token before, digits; /* the first is what lies between it and the run before */
    uint64_t value;            /* UINT64_MAX where it is too long */
} digit_run;

/* Moves to the next run. Start from all zeros. At the end, `before` is the rest of the token. */
bool number_next_digits(digit_run *run, text_token token);

/* Whether two tokens are the same but for their runs of digits. */
bool number_differ_only_in_digits(text_token a, text_token b);

#endif

/* The type of an output's values: one of riffle.h's numeric types, or one of those below. */
#ifndef RIFFLE_MODEL_VALUE_TYPE_H
#define RIFFLE_MODEL_VALUE_TYPE_H

#include "interposer/abi/runtime.h"

#include <stdbool.h>

typedef uint32_t value_type;

enum {
    TYPE_BYTES = 1,
    TYPE_F32 = RIFFLE_TYPE_F32,
    TYPE_F64 = RIFFLE_TYPE_F64,
    TYPE_TEXT = 64 + 1,
    TYPE_F16 = RIFFLE_TYPE_F16,
    TYPE_BF16 = RIFFLE_TYPE_BF16,
    TYPE_F8_E4M3,
    TYPE_F8_E5M2,
    TYPE_F80 = RIFFLE_TYPE_F80, /* x86's long double, in 16 bytes, of which the last six are zero */
    TYPE_BINARY,                /* unstated, but known not to be text */
    TYPE_UNSTATED = 128 + 1
};

enum { WIDEST_VALUE = 16 };

/* NULL for a number that is no type. */
const char *value_type_name(value_type type);
bool value_type_parse(value_type *type, const char *name);

size_t value_type_size(value_type type);
bool value_type_is_float(value_type type);

static inline bool value_type_is_unstated(value_type type)
{
    return type == TYPE_UNSTATED || type == TYPE_BINARY;
}

/* The decimal digits that tell any two values apart. */
int32_t value_type_digits(value_type type);

/* Holds every 64-bit integer exactly, on the machines that riffle supports. */
long double value_read(const void *bytes, value_type type);

/* Reverses the bytes of each value. */
void value_swap(void *values, size_t count, size_t width);

/* Text, floats, doubles, or failing those, bytes, from the first `size` bytes of a file of `whole_size`. */
value_type value_type_guess(const uint8_t *start, size_t size, uint64_t whole_size);

/* The same, but never text. */
value_type value_type_guess_binary(const uint8_t *start, size_t size, uint64_t whole_size);

#endif

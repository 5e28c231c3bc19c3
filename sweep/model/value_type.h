/* The type of an output's values: one of riffle.h's numeric types, or one of the three below. */
#ifndef RIFFLE_MODEL_VALUE_TYPE_H
#define RIFFLE_MODEL_VALUE_TYPE_H

#include "interposer/abi/runtime.h"

#include <stdbool.h>

typedef uint32_t value_type;

enum {
    TYPE_BYTES = 1,
    TYPE_F32 = RIFFLE_TYPE_FLOAT + 4,
    TYPE_F64 = RIFFLE_TYPE_FLOAT + 8,
    TYPE_TEXT = 64 + 1,
    TYPE_UNSTATED = 128 + 1
};

/* NULL for a number that is no type. */
const char *value_type_name(value_type type);
bool value_type_parse(value_type *type, const char *name);

size_t value_type_size(value_type type);
bool value_type_is_float(value_type type);

/* Holds every 64-bit integer exactly, on the machines that riffle supports. */
long double value_read(const void *bytes, value_type type);

/* Text, floats, doubles, or failing those, bytes, from the first `size` bytes of a file of `whole_size`. */
value_type value_type_guess(const uint8_t *start, size_t size, uint64_t whole_size);

#endif

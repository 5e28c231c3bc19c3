/* Finds the values that differ between two versions of a binary file whose type nobody has stated. It may have
 * a header, mixed types or either byte order: only the bytes around each difference are looked at. */
#ifndef RIFFLE_FORMATS_INFERRED_VALUES_H
#define RIFFLE_FORMATS_INFERRED_VALUES_H

#include "sweep/formats/inferred_layout.h"
#include "sweep/model/bit_set.h"

typedef struct {
    uint64_t offset; /* in bytes */
    const value_encoding *encoding;
    long double expected, found;
    number_error error;
    const uint8_t *found_bytes; /* `encoding->width` of them */
} inferred_value;

/* Whether it is one of the values of the file, read as a plain array of that type. */
bool inferred_value_is_element(const inferred_value *value, value_type type);

typedef struct {
    FILE *expected, *found;
    const bit_set *ignored; /* bytes that count as equal */
    layout_hints hints;
} binary_pair;

/* Calls `note` for each, in order, as far as the shorter file goes. */
void inferred_values_find(const binary_pair *files, void (*note)(void *context, const inferred_value *value),
                          void *context);

#endif

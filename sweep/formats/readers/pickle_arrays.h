/* Finds the name, type and shape of the floats, NumPy arrays and PyTorch tensors in a pickle. Nothing is
 * imported or run. A name is the keys and attributes that lead to a value, as in "model.weight". */
#ifndef RIFFLE_FORMATS_PICKLE_ARRAYS_H
#define RIFFLE_FORMATS_PICKLE_ARRAYS_H

#include "sweep/formats/readers/reader.h"

typedef struct {
    char *name;
    value_type type;
    array_shape shape; /* single values of one name and type make one array, of EXTENT_AS_WRITTEN */
    char *key;         /* of a tensor, whose values lie outside the pickle */
    uint64_t size;     /* of those, in bytes */
} pickle_array;

/* An opcode whose argument is values. Protocol 2 has no bytes, and spells them as a string of Latin-1. */
typedef struct {
    uint32_t step; /* counted from 0 */
    uint32_t array;
    bool is_big_endian;
} pickle_piece;

typedef struct {
    LIST(pickle_array) arrays;
    LIST(pickle_array) tensors;
    LIST(pickle_piece) pieces; /* in the file's order */
} pickle_arrays;

/* In a pickle that is damaged, or has over a million objects, it finds those that come first. */
pickle_arrays pickle_arrays_read(const reader_input *input);

/* The tensor with that key and size, or NULL. */
const pickle_array *pickle_arrays_find(const pickle_arrays *found, const char *key, uint64_t size);
void pickle_arrays_free(pickle_arrays *found);

#endif

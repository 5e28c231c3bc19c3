/* The header of a .npy file, which is a Python dictionary: see numpy.lib.format. */
#ifndef RIFFLE_FORMATS_NUMPY_HEADER_H
#define RIFFLE_FORMATS_NUMPY_HEADER_H

#include "sweep/formats/readers/reader.h"

enum { MOST_NUMPY_EXTENTS = 64 };

typedef struct {
    uint32_t rank;
    uint64_t extents[MOST_NUMPY_EXTENTS];
    uint64_t count; /* their product */
} numpy_shape;

/* The type of an array's items, or one field of such a type. */
typedef struct numpy_type numpy_type;
struct numpy_type {
    char *name; /* of a field */
    char kind;  /* NumPy's letter for it, or 0 for a struct */
    value_type type;
    bool is_big_endian;
    uint64_t size;     /* of one */
    numpy_shape shape; /* of a field that is an array */
    LIST(numpy_type) fields;
    member_id member; /* for the reader's use */
};

typedef struct {
    numpy_type item;
    numpy_shape shape;
    uint64_t data_size;
    bool is_fortran_order;
    bool has_objects; /* so that the data is a pickle */
} numpy_header;

/* Free the header even where this fails. */
bool numpy_header_parse(numpy_header *header, const char *text);
void numpy_header_free(numpy_header *header);

/* Of a code such as 'f8'. TYPE_UNSTATED for none. */
value_type numpy_value_type(char kind, uint64_t size);

#endif

/* Takes an HDF5 datatype apart, so that each number or string in it goes into a member of its own:
 *
 *   a compound            NAME.FIELD for each field; but a complex number is a last extent of 2
 *   an array              more extents
 *   a variable length     all items in a row, and "NAME (lengths)"
 *   an enum or bit field  its integers
 *   a string              a line of text; single characters, as NetCDF has them, make a line of each row
 *   a reference           a line with the name of what it refers to, since its address is no result */
#ifndef RIFFLE_HELPERS_HDF5_FIELDS_H
#define RIFFLE_HELPERS_HDF5_FIELDS_H

#include "sweep/formats/helpers/conventions.h"

#include <hdf5.h>

typedef enum {
    FIELD_NUMBER,
    FIELD_QUAD, /* IEEE binary128 */
    FIELD_STRING,
    FIELD_CHARACTER,
    FIELD_STRING_POINTER,
    FIELD_OBJECT,
    FIELD_REGION,
    FIELD_COMPOUND,
    FIELD_ARRAY,
    FIELD_SEQUENCE
} field_kind;

typedef struct hdf5_field {
    field_kind kind;
    hid_t memory_type; /* to read it as */
    size_t offset, size;
    size_t length;     /* of an array, or of a row of characters */
    size_t column;     /* how many characters have been written */
    bool ends_at_nul;  /* a string, after which anything may follow */
    bool has_pointers; /* to memory that the library allocates, here or in its parts */
    number_member to;  /* of all but a compound and an array; of a sequence, for its lengths */
    member_id remainder;
    LIST(struct hdf5_field) parts;
} hdf5_field;

/* Where the fields go. */
typedef struct hdf5_target {
    helper_reply *reply;
    hid_t file;
    const char *(*name_at)(const struct hdf5_target *target, uint64_t address); /* NULL for no object */
} hdf5_target;

/* Begins the members for that many values of the type. The second ends them, and frees the field. */
hdf5_field field_open(helper_reply *reply, hid_t stored_type, const char *name, array_shape shape,
                      number_coding coding);
void field_close(helper_reply *reply, hdf5_field *field);

/* The values lie `stride` bytes apart. */
void field_write(const hdf5_target *target, hdf5_field *field, const uint8_t *values, size_t count,
                 size_t stride);

#endif

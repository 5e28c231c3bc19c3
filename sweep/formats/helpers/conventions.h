/* What the attributes of HDF5 and NetCDF files mean, by the conventions that their users share. */
#ifndef RIFFLE_HELPERS_CONVENTIONS_H
#define RIFFLE_HELPERS_CONVENTIONS_H

#include "sweep/formats/helpers/helper.h"

/* How a variable's stored numbers stand for its values. All zeros is "as they are". */
typedef struct {
    double fill, missing; /* each marks a value that was never written; 0 for none */
    double scale, offset; /* of packed integers; a scale of 0 for none */
} number_coding;

/* Where an attribute of that name, if it is one number, belongs; or NULL. */
double *coding_field(number_coding *coding, const char *attribute);

/* A member of numbers. Packed integers become f64. A mark for a missing value, such as 9.97e36, becomes a NaN,
 * so that it does not set the array's scale. */
typedef struct {
    member_id member;
    value_type stored;
    number_coding coding;
} number_member;

number_member numbers_begin(helper_reply *reply, const char *name, value_type stored, array_shape shape,
                            number_coding coding);

/* The values lie `stride` bytes apart. */
void numbers_write(helper_reply *reply, const number_member *to, const uint8_t *values, size_t count,
                   size_t stride);

/* Whether a text attribute of that name says when, where or by whom the file was made. */
bool attribute_is_provenance(const char *name);

/* A file's text attributes and links are the lines of one member. */
typedef string_list metadata_lines;

void metadata_add_attribute(metadata_lines *lines, const char *path, const char *text, size_t size);

/* Sorted, since the order in which they were made is no result. Frees them. */
void metadata_send(helper_reply *reply, metadata_lines *lines);

/* Writes a string of that many bytes as a line, without the NULs that pad it. */
void reply_write_line(helper_reply *reply, member_id member, const char *text, size_t size);

#endif

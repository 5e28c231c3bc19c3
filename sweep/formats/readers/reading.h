/* What the readers of binary formats share. Each `what` ends the message "it ends inside ...". */
#ifndef RIFFLE_FORMATS_READING_H
#define RIFFLE_FORMATS_READING_H

#include "sweep/formats/readers/reader.h"

typedef struct {
    member_sink *sink;
    const reader_input *input;
    problem *damage;
} file_reading;

/* An unsigned number of up to 8 bytes. */
uint64_t number_at(const uint8_t *bytes, size_t width, bool is_big_endian);

uint64_t reading_position(const file_reading *reading);
uint64_t reading_left(const file_reading *reading);
bool reading_take(const file_reading *reading, void *into, size_t size, const char *what);
bool reading_number(const file_reading *reading, uint64_t *number, size_t width, bool is_big_endian,
                    const char *what);
bool reading_skip(const file_reading *reading, uint64_t size, const char *what);

/* Copies bytes to the member. Each group of `swapped` is reversed, so 1 leaves them as they are. */
bool reading_copy(const file_reading *reading, member_id member, uint64_t size, size_t swapped,
                  const char *what);

/* The same, to a member of its own. */
bool reading_copy_whole(const file_reading *reading, const char *name, value_type type, array_shape shape,
                        uint64_t size);

/* Writes the bytes, as printable text, and then a line end. */
bool reading_write_line(const file_reading *reading, member_id member, const char *bytes, size_t size);

/* Binary parts of a file that have only a number. The first few are a member each, such as "record 3", and the
 * rest share one. Set the noun, and leave the rest zero. */
typedef struct {
    const char *noun;
    uint64_t count;
    member_id member; /* of the current part */
    member_id lengths;
} numbered_parts;

void parts_begin(numbered_parts *parts, member_sink *sink);
bool parts_end(numbered_parts *parts, member_sink *sink, uint64_t length);

#endif

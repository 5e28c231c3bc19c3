/* A reader turns a file of one format into members: named texts and typed arrays, which are compared in place
 * of the file. So all that could be a result must go into some member, and dates, owners and padding into none.
 *
 * Values are in the host's byte order. Booleans are u8, and a complex number is a last extent of 2. A float
 * wider than any value_type is rounded, and what that drops goes into a second member, whose name ends with
 * MEMBER_REMAINDER. */
#ifndef RIFFLE_FORMATS_READER_H
#define RIFFLE_FORMATS_READER_H

#include "common/base/problem.h"
#include "sweep/model/shape.h"
#include "sweep/model/value_type.h"

#include <stdio.h>

#define MEMBER_REMAINDER " (remainder)"

/* As a first extent: as many rows as were written by the member's end. */
#define EXTENT_AS_WRITTEN UINT64_MAX

typedef uint32_t member_id;

/* Any number of members may be open at once. Those still open end when their reader returns. */
typedef struct member_sink member_sink;
struct member_sink {
    /* `name` may hold any bytes and may repeat; it is "" for the one content of a file. A member of
     * TYPE_UNSTATED is a file in its own right, and is offered to the readers in turn. */
    member_id (*begin)(member_sink *sink, const char *name, value_type type, array_shape shape);
    /* A value may be split between calls. False once a limit is passed: the reader then returns false too, and
     * need not say why. */
    bool (*write)(member_sink *sink, member_id member, const void *bytes, size_t size);
    void (*end)(member_sink *sink, member_id member);
};

enum { READER_START_SIZE = 1 << 16 };

typedef struct {
    FILE *file; /* can seek, and is at its start at each call of a reader */
    uint64_t size;
    const uint8_t *start; /* the first READER_START_SIZE bytes, or all, with a NUL after them */
    size_t start_size;
    bool are_lines_filtered; /* by --ignore or --match, so that a text must keep its lines */
} reader_input;

/* Both functions may run in several threads at once. */
typedef struct {
    const char *name; /* as in "a damaged NumPy file" */
    bool (*recognises)(const reader_input *input);
    /* `damage` says what is wrong, as in "it ends inside its header"; the caller names the file. */
    bool (*read)(member_sink *sink, const reader_input *input, problem *damage);
} format_reader;

/* The first reader in readers.c's table that recognises the input, or NULL. */
const format_reader *reader_find(const reader_input *input);

#endif

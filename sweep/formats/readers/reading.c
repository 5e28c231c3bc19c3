#include "sweep/formats/readers/reading.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 16, MOST_SEPARATE_PARTS = 100 };

uint64_t number_at(const uint8_t *bytes, size_t width, bool is_big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[is_big_endian ? i : width - 1 - i];
    return number;
}

uint64_t reading_position(const file_reading *reading)
{
    return (uint64_t)ftello(reading->input->file);
}

uint64_t reading_left(const file_reading *reading)
{
    return reading->input->size - reading_position(reading);
}

bool reading_take(const file_reading *reading, void *into, size_t size, const char *what)
{
    return fread(into, 1, size, reading->input->file) == size ||
           problem_set(reading->damage, "it ends inside %s", what);
}

bool reading_number(const file_reading *reading, uint64_t *number, size_t width, bool is_big_endian,
                    const char *what)
{
    uint8_t bytes[sizeof *number] = {0};
    bool is_read = reading_take(reading, bytes, width, what);
    *number = number_at(bytes, width, is_big_endian);
    return is_read;
}

bool reading_skip(const file_reading *reading, uint64_t size, const char *what)
{
    /* Each seek is a system call. */
    uint8_t dropped[BUFSIZ];
    if (size <= sizeof dropped)
        return reading_take(reading, dropped, size, what);
    return (size <= reading_left(reading) && fseeko(reading->input->file, (off_t)size, SEEK_CUR) == 0) ||
           problem_set(reading->damage, "it ends inside %s", what);
}

bool reading_copy(const file_reading *reading, member_id member, uint64_t size, size_t swapped,
                  const char *what)
{
    uint8_t block[BLOCK_SIZE];
    for (size_t part; size > 0; size -= part) {
        part = size < sizeof block ? size : sizeof block;
        if (!reading_take(reading, block, part, what))
            return false;
        if (swapped > 1)
            value_swap(block, part / swapped, swapped);
        if (!reading->sink->write(reading->sink, member, block, part))
            return false;
    }
    return true;
}

bool reading_copy_whole(const file_reading *reading, const char *name, value_type type, array_shape shape,
                        uint64_t size)
{
    member_id member = reading->sink->begin(reading->sink, name, type, shape);
    if (!reading_copy(reading, member, size, 1, "its data"))
        return false;
    reading->sink->end(reading->sink, member);
    return true;
}

bool reading_write_line(const file_reading *reading, member_id member, const char *bytes, size_t size)
{
    member_sink *sink = reading->sink;
    char *line = printable(bytes, size);
    bool is_written = sink->write(sink, member, line, strlen(line)) && sink->write(sink, member, "\n", 1);
    free(line);
    return is_written;
}

void parts_begin(numbered_parts *parts, member_sink *sink)
{
    char name[64];
    if (++parts->count <= MOST_SEPARATE_PARTS) {
        snprintf(name, sizeof name, "%s %" PRIu64, parts->noun, parts->count);
        parts->member = sink->begin(sink, name, TYPE_BINARY, (array_shape){0});
    } else if (parts->count == MOST_SEPARATE_PARTS + 1) {
        snprintf(name, sizeof name, "later %ss", parts->noun);
        parts->member = sink->begin(sink, name, TYPE_BINARY, (array_shape){0});
        snprintf(name, sizeof name, "lengths of later %ss", parts->noun);
        parts->lengths =
            sink->begin(sink, name, RIFFLE_TYPE_UNSIGNED + 8, (array_shape){1, {EXTENT_AS_WRITTEN}});
    }
}

bool parts_end(numbered_parts *parts, member_sink *sink, uint64_t length)
{
    if (parts->count > MOST_SEPARATE_PARTS)
        return sink->write(sink, parts->lengths, &length, sizeof length);
    sink->end(sink, parts->member);
    return true;
}

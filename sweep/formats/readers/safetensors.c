/* safetensors: the length of a header, that header in JSON, and each tensor's little-endian bytes. */
#include "sweep/formats/readers/reading.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* The format's own limit. */
enum { LENGTH_SIZE = 8, LONGEST_HEADER = 100000000 };

#define METADATA "__metadata__"

/* A type that is not listed, such as one of 4 bits, is compared byte by byte. */
static value_type type_of(const char *name)
{
    static const struct {
        const char *theirs;
        value_type ours;
    } types[] = {{"BOOL", RIFFLE_TYPE_UNSIGNED + 1},
                 {"F8_E4M3", TYPE_F8_E4M3},
                 {"F8_E5M2", TYPE_F8_E5M2},
                 {"C64", TYPE_F32},
                 {"F16", TYPE_F16},
                 {"BF16", TYPE_BF16},
                 {"F32", TYPE_F32},
                 {"F64", TYPE_F64},
                 {"I8", RIFFLE_TYPE_SIGNED + 1},
                 {"I16", RIFFLE_TYPE_SIGNED + 2},
                 {"I32", RIFFLE_TYPE_SIGNED + 4},
                 {"I64", RIFFLE_TYPE_SIGNED + 8},
                 {"U8", RIFFLE_TYPE_UNSIGNED + 1},
                 {"U16", RIFFLE_TYPE_UNSIGNED + 2},
                 {"U32", RIFFLE_TYPE_UNSIGNED + 4},
                 {"U64", RIFFLE_TYPE_UNSIGNED + 8}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].theirs, name) == 0)
            return types[i].ours;
    return TYPE_BYTES;
}

/* False unless the extents are whole numbers that give that many bytes. */
static bool read_shape(array_shape *shape, const json_t *extents, const char *type_name, uint64_t size)
{
    uint64_t expected = value_type_size(type_of(type_name));
    bool is_complex = strcmp(type_name, "C64") == 0;
    for (size_t i = 0; i < json_array_size(extents) + is_complex; i++) {
        const json_t *extent = json_array_get(extents, i);
        json_int_t count = !extent ? 2 : json_is_integer(extent) ? json_integer_value(extent) : -1;
        if (count < 0 || __builtin_mul_overflow(expected, count, &expected))
            return false;
        shape_add_extent(shape, (uint64_t)count);
    }
    return json_is_array(extents) && expected == size;
}

static bool read_tensor(const file_reading *reading, uint64_t *covered, const char *name, json_t *entry,
                        uint64_t data_start)
{
    const char *type_name;
    json_t *extents;
    json_int_t start, end;
    array_shape shape = {0};
    if (json_unpack(entry, "{s:s, s:o, s:[II]}", "dtype", &type_name, "shape", &extents, "data_offsets", &start,
                    &end) != 0 ||
        start < 0 || end < start ||
        (type_of(type_name) != TYPE_BYTES && !read_shape(&shape, extents, type_name, (uint64_t)(end - start))))
        return problem_set(reading->damage, "a tensor's type, shape and offsets do not agree");
    if ((uint64_t)end > reading->input->size - data_start)
        return problem_set(reading->damage, "it ends inside its data");
    *covered += (uint64_t)(end - start);
    fseeko(reading->input->file, (off_t)data_start + start, SEEK_SET);
    return reading_copy_whole(reading, name, type_of(type_name), shape, (uint64_t)(end - start));
}

/* The library writes the keys in a random order. */
static bool read_metadata(member_sink *sink, const json_t *metadata)
{
    char *text = need(json_dumps(metadata, JSON_SORT_KEYS | JSON_INDENT(1) | JSON_ENCODE_ANY));
    bool is_written =
        sink->write(sink, sink->begin(sink, METADATA, TYPE_TEXT, (array_shape){0}), text, strlen(text));
    free(text);
    return is_written;
}

static bool read_entries(const file_reading *reading, json_t *header)
{
    uint64_t data_start = reading_position(reading), covered = 0;
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry)
        if (!(strcmp(name, METADATA) == 0 ? read_metadata(reading->sink, entry)
                                          : read_tensor(reading, &covered, name, entry, data_start)))
            return false;
    return covered == reading->input->size - data_start ||
           problem_set(reading->damage, "its tensors do not fill it exactly");
}

/* Other formats start with a length and JSON too. */
static bool recognises(const reader_input *input)
{
    const char *header = (const char *)input->start + LENGTH_SIZE;
    return input->start_size > LENGTH_SIZE && header[0] == '{' &&
           number_at(input->start, LENGTH_SIZE, false) <= LONGEST_HEADER &&
           (strstr(header, "\"data_offsets\"") || strstr(header, "\"" METADATA "\""));
}

static bool read_tensors(member_sink *sink, const reader_input *input, problem *damage)
{
    const file_reading *reading = &(file_reading){sink, input, damage};
    uint64_t length;
    if (!reading_number(reading, &length, LENGTH_SIZE, false, "its header") || length > reading_left(reading))
        return problem_set(damage, "it ends inside its header");
    char *text = need(malloc(length + 1));
    json_t *header = reading_take(reading, text, length, "its header")
                         ? json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL)
                         : NULL;
    free(text);
    bool is_read = header ? read_entries(reading, header) : problem_set(damage, "its header is not valid JSON");
    json_decref(header);
    return is_read;
}

const format_reader safetensors_reader = {"safetensors", recognises, read_tensors};

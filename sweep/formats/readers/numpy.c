/* NumPy's .npy. Each field of a structured array is a member, and an array in Fortran's order is given in C's.
 */
#include "sweep/formats/readers/numpy_header.h"
#include "sweep/formats/readers/reading.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const char signature[] = "\x93NUMPY";

enum { SIGNATURE_SIZE = sizeof signature - 1, LONGEST_HEADER = 1 << 20, BLOCK_SIZE = 1 << 16, F80_SIZE = 10 };

static bool is_padding(const numpy_type *type)
{
    return type->kind == 'V' && is_same_text(type->name, "");
}

static void add_extents(array_shape *shape, const numpy_shape *more)
{
    for (uint32_t i = 0; i < more->rank; i++)
        shape_add_extent(shape, more->extents[i]);
}

static void begin_members(member_sink *sink, numpy_type *type, const char *name, array_shape shape)
{
    add_extents(&shape, &type->shape);
    if (type->kind == 'c')
        shape_add_extent(&shape, 2);
    if (type->kind && !is_padding(type))
        type->member =
            sink->begin(sink, name, type->type, strchr("SUV", type->kind) ? (array_shape){0} : shape);
    FOR_EACH(field, type->fields) {
        char *path = format_text("%s%s%s", name, *name ? "." : "", field->name);
        begin_members(sink, field, path, shape);
        free(path);
    }
}

static void end_members(member_sink *sink, const numpy_type *type)
{
    if (type->kind && !is_padding(type))
        sink->end(sink, type->member);
    FOR_EACH(field, type->fields)
        end_members(sink, field);
}

/* UTF-8 takes at most the four bytes that each character had. Returns the new size. */
static size_t narrow_in_place(uint8_t *string, size_t size, bool is_big_endian)
{
    size_t length = 0;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint64_t code = number_at(string + at, sizeof(uint32_t), is_big_endian);
        uint32_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        string[length++] = (uint8_t)(more ? 0xff80U >> more | code >> 6 * more : code);
        while (more-- > 0)
            string[length++] = 0x80 | (code >> 6 * more & 0x3f);
    }
    return length;
}

static bool write_strings(const file_reading *reading, const numpy_type *type, uint8_t *items, uint64_t count)
{
    for (; count > 0; count--, items += type->size) {
        size_t length =
            type->kind == 'U' ? narrow_in_place(items, type->size, type->is_big_endian) : type->size;
        while (length > 0 && items[length - 1] == 0)
            length--;
        if (!reading_write_line(reading, type->member, (char *)items, length))
            return false;
    }
    return true;
}

static bool write_items(const file_reading *reading, const numpy_type *type, uint8_t *items, uint64_t count)
{
    if (type->size == 0 || is_padding(type))
        return true;
    if (type->type == TYPE_TEXT)
        return write_strings(reading, type, items, count);
    if (type->kind) {
        size_t size = count * type->size, width = value_type_size(type->type);
        if (type->is_big_endian)
            value_swap(items, size / width, width);
        for (size_t at = 0; type->type == TYPE_F80 && at < size; at += width)
            memset(items + at + F80_SIZE, 0, width - F80_SIZE);
        return reading->sink->write(reading->sink, type->member, items, size);
    }
    for (; count > 0; count--) {
        FOR_EACH(field, type->fields) {
            if (!write_items(reading, field, items, field->shape.count))
                return false;
            items += field->size * field->shape.count;
        }
    }
    return true;
}

/* Where the item of that index in C's order lies in Fortran's. */
static uint64_t transpose(uint64_t index, const numpy_shape *shape)
{
    uint64_t place = 0;
    for (uint32_t i = shape->rank; i-- > 0; index /= shape->extents[i])
        place = place * shape->extents[i] + index % shape->extents[i];
    return place;
}

static bool read_items(const file_reading *reading, const numpy_header *header)
{
    if (header->data_size == 0)
        return true;
    uint64_t size = header->item.size, count = header->shape.count, start = reading_position(reading);
    uint8_t *mapped = header->is_fortran_order ? mmap(NULL, reading->input->size, PROT_READ, MAP_PRIVATE,
                                                      fileno(reading->input->file), 0)
                                               : NULL;
    if (mapped == MAP_FAILED)
        return problem_set(reading->damage, "it cannot be mapped into memory: %s", strerror(errno));
    uint64_t room = BLOCK_SIZE / size + 1;
    uint8_t *block = need(malloc(room * size));
    bool is_read = !mapped || reading_skip(reading, header->data_size, "its data");
    for (uint64_t first = 0; is_read && first < count; first += room) {
        uint64_t part = count - first < room ? count - first : room;
        for (uint64_t i = 0; mapped && i < part; i++)
            memcpy(block + i * size, mapped + start + transpose(first + i, &header->shape) * size, size);
        is_read = (mapped || reading_take(reading, block, part * size, "its data")) &&
                  write_items(reading, &header->item, block, part);
    }
    free(block);
    if (mapped)
        munmap(mapped, reading->input->size);
    return is_read;
}

/* NULL where no whole header starts here. The caller frees it. */
static char *take_header(const file_reading *reading)
{
    uint8_t start[SIGNATURE_SIZE + 2];
    uint64_t length;
    if (!reading_take(reading, start, sizeof start, "its header"))
        return NULL;
    if (memcmp(start, signature, SIGNATURE_SIZE) != 0)
        return problem_set(reading->damage, "what follows an array is no array"), NULL;
    if (!reading_number(reading, &length, start[SIGNATURE_SIZE] == 1 ? 2 : 4, false, "its header"))
        return NULL;
    if (length > LONGEST_HEADER)
        return problem_set(reading->damage, "its header is longer than 1 MiB"), NULL;
    char *text = need(calloc(length + 1, 1));
    if (reading_take(reading, text, length, "its header"))
        return text;
    free(text);
    return NULL;
}

static bool is_followed_by_same(const file_reading *reading, const char *text)
{
    char *next = take_header(&(file_reading){NULL, reading->input, &(problem){0}});
    bool is_same = is_same_text(next, text);
    free(next);
    return is_same;
}

/* Programs call numpy.save on one open file again and again. Arrays that are alike become one, of one more
 * extent. */
static bool read_alike_arrays(const file_reading *reading, numpy_header *header, const char *text,
                              const char *name)
{
    uint64_t start = reading_position(reading), count = 0;
    do {
        if (!reading_skip(reading, header->data_size, "its data"))
            return false;
        count++;
    } while (is_followed_by_same(reading, text));
    fseeko(reading->input->file, (off_t)start, SEEK_SET);
    array_shape shape = {count > 1, {count > 1 ? count : 0}};
    add_extents(&shape, &header->shape);
    begin_members(reading->sink, &header->item, name, shape);
    for (uint64_t i = 0; i < count; i++)
        if ((i > 0 && !is_followed_by_same(reading, text)) || !read_items(reading, header))
            return false;
    end_members(reading->sink, &header->item);
    return true;
}

static bool read_array(const file_reading *reading, const char *name)
{
    char *text = take_header(reading);
    if (!text)
        return false;
    numpy_header header;
    bool is_read;
    if (!numpy_header_parse(&header, text))
        is_read = problem_set(reading->damage, "its header gives no known type and shape");
    else if (header.has_objects)
        is_read = reading_copy_whole(reading, name, TYPE_UNSTATED, (array_shape){0}, reading_left(reading));
    else
        is_read = read_alike_arrays(reading, &header, text, name);
    numpy_header_free(&header);
    free(text);
    return is_read;
}

static bool recognises(const reader_input *input)
{
    return starts_with((const char *)input->start, signature);
}

static bool read_arrays(member_sink *sink, const reader_input *input, problem *damage)
{
    const file_reading *reading = &(file_reading){sink, input, damage};
    char name[32] = "";
    for (uint64_t next = 2; reading_left(reading) > 0; next++) {
        if (!read_array(reading, name))
            return false;
        snprintf(name, sizeof name, "array %" PRIu64, next);
    }
    return true;
}

const format_reader numpy_reader = {"NumPy", recognises, read_arrays};

#include "sweep/formats/helpers/conventions.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What NetCDF fills with where no attribute says otherwise. A float holds it exactly. */
#define DEFAULT_FILL 9.9692099683868690e+36

/* A smaller mark, such as -1, could be a true value too, and does little to a scale. */
#define SMALLEST_MARK 999.0

/* With a larger offset, measured in steps of the scale, a double could not tell all packed values apart. */
#define MOST_STEPS 0x1p40

enum { BATCH = 4096, BYTES_OF_F80 = 10 };

double *coding_field(number_coding *coding, const char *attribute)
{
    return strcmp(attribute, "_FillValue") == 0      ? &coding->fill
           : strcmp(attribute, "missing_value") == 0 ? &coding->missing
           : strcmp(attribute, "scale_factor") == 0  ? &coding->scale
           : strcmp(attribute, "add_offset") == 0    ? &coding->offset
                                                     : NULL;
}

static double mark_as_stored(double mark, value_type stored)
{
    return fabs(mark) < SMALLEST_MARK ? NAN : stored == TYPE_F32 ? (float)mark : mark;
}

number_member numbers_begin(helper_reply *reply, const char *name, value_type stored, array_shape shape,
                            number_coding coding)
{
    bool is_packed = !value_type_is_float(stored) && stored != TYPE_BYTES && value_type_size(stored) <= 4 &&
                     isnormal(coding.scale) && fabs(coding.offset / coding.scale) < MOST_STEPS;
    coding.scale = is_packed ? coding.scale : 0;
    coding.fill = mark_as_stored(coding.fill != 0 ? coding.fill : DEFAULT_FILL, stored);
    coding.missing = mark_as_stored(coding.missing, stored);
    return (number_member){reply_begin(reply, name, is_packed ? TYPE_F64 : stored, shape), stored, coding};
}

/* Each mark gets a NaN of its own, whose payload a float keeps too. */
static double unmark(double value, const number_coding *coding)
{
    return value == coding->fill ? __builtin_nan("0x20000000") : __builtin_nan("0x40000000");
}

static bool is_mark(double value, const number_coding *coding)
{
    return value == coding->fill || value == coding->missing;
}

/* Returns the size of what it wrote. */
static size_t convert(uint8_t *to, const uint8_t *from, const number_member *numbers, size_t width)
{
    const number_coding *coding = &numbers->coding;
    double wide;
    float narrow;
    if (numbers->stored == TYPE_F64) {
        memcpy(&wide, from, sizeof wide);
        wide = is_mark(wide, coding) ? unmark(wide, coding) : wide;
    } else if (coding->scale != 0) {
        wide = (double)value_read(from, numbers->stored);
        wide = is_mark(wide, coding) ? unmark(wide, coding) : wide * coding->scale + coding->offset;
    } else if (numbers->stored == TYPE_F32) {
        memcpy(&narrow, from, sizeof narrow);
        narrow = is_mark(narrow, coding) ? (float)unmark(narrow, coding) : narrow;
        memcpy(to, &narrow, sizeof narrow);
        return sizeof narrow;
    } else {
        memcpy(to, from, width);
        if (numbers->stored == TYPE_F80)
            memset(to + BYTES_OF_F80, 0, width - BYTES_OF_F80);
        return width;
    }
    memcpy(to, &wide, sizeof wide);
    return sizeof wide;
}

void numbers_write(helper_reply *reply, const number_member *to, const uint8_t *values, size_t count,
                   size_t stride)
{
    size_t width = value_type_size(to->stored);
    if (stride == width && !value_type_is_float(to->stored) && to->coding.scale == 0) {
        reply_write(reply, to->member, values, count * width);
        return;
    }
    uint8_t batch[BATCH * WIDEST_VALUE];
    for (size_t done = 0; done < count;) {
        size_t size = 0;
        for (size_t end = done + BATCH < count ? done + BATCH : count; done < end; done++)
            size += convert(batch + size, values + done * stride, to, width);
        reply_write(reply, to->member, batch, size);
    }
}

static bool is_among(const char *word, size_t length, const char *const *words)
{
    while (*words && !(strlen(*words) == length && strncasecmp(word, *words, length) == 0))
        words++;
    return *words;
}

/* Every word of the name must fit, as in "date_created" or "HostName", since "host_checksum" is a result. */
bool attribute_is_provenance(const char *name)
{
    static const char *const telling[] = {
        "history", "date", "datetime", "timestamp", "created",  "creation", "modified", "creator",    "author",
        "owner",   "user", "username", "host",      "hostname", "uuid",     "tracking", "provenance", NULL};
    static const char *const neutral[] = {"name", "id", "time", "file", "run", "start", "end",
                                          "last", "at", "by",   "on",   "of",  NULL};
    bool tells = false;
    for (const char *word = name, *end; *word; word = end) {
        end = word + 1;
        if (!isalpha((uint8_t)*word))
            continue;
        while (isalpha((uint8_t)*end) && !(islower((uint8_t)end[-1]) && isupper((uint8_t)*end)))
            end++;
        if (is_among(word, (size_t)(end - word), telling))
            tells = true;
        else if (!is_among(word, (size_t)(end - word), neutral))
            return false;
    }
    return tells;
}

static size_t length_without_padding(const char *text, size_t size)
{
    while (size > 0 && text[size - 1] == '\0')
        size--;
    return size;
}

void metadata_add_attribute(metadata_lines *lines, const char *path, const char *text, size_t size)
{
    size_t length = length_without_padding(text, size);
    char *copy = memcpy(need(calloc(length + 1, 1)), text, length);
    for (size_t i = 0; i < length; i++)
        if (copy[i] == '\0')
            copy[i] = ' ';
    LIST_ADD(*lines, format_text("%s = %s", path, copy));
    free(copy);
}

static int compare_lines(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

void metadata_send(helper_reply *reply, metadata_lines *lines)
{
    if (lines->count == 0)
        return;
    qsort(lines->items, lines->count, sizeof *lines->items, compare_lines);
    member_id member = reply_begin(reply, "(metadata)", TYPE_TEXT, (array_shape){0});
    FOR_EACH(line, *lines)
        reply_write_line(reply, member, *line, strlen(*line));
    string_list_free(lines);
}

void reply_write_line(helper_reply *reply, member_id member, const char *text, size_t size)
{
    reply_write(reply, member, text, length_without_padding(text, size));
    reply_write(reply, member, "\n", 1);
}

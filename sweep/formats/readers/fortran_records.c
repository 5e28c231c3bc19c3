/* Fortran's sequential unformatted files. Each record has its length before and after it, and nothing says what
 * it holds. They have no signature either, so a file is one only if all of it is such records. */
#include "sweep/formats/readers/reading.h"

#include <stdlib.h>

typedef struct {
    size_t width;
    bool is_big_endian;
} marker_form;

static const marker_form forms[] = {{4, false}, {4, true}, {8, false}, {8, true}};

/* A record past 2 GB comes in pieces, and a negative marker says that another piece lies on that side. */
static bool read_marker(const file_reading *reading, uint64_t *length, bool *is_negative, marker_form form)
{
    bool is_read = reading_number(reading, length, form.width, form.is_big_endian, "a record");
    *is_negative = form.width == sizeof(int32_t) && *length > INT32_MAX;
    *length = *is_negative ? (1ULL << 32) - *length : *length;
    return is_read;
}

/* Without a sink, it only checks the markers. */
static bool walk_records(const file_reading *reading, marker_form form)
{
    numbered_parts records = {.noun = "record"};
    bool goes_on = false;
    for (uint64_t position = 0, whole = 0; position < reading->input->size;) {
        bool continues = goes_on, says_so;
        uint64_t length, again;
        if (!read_marker(reading, &length, &goes_on, form) || (position == 0 && length == 0))
            return false;
        if (reading->sink && !continues)
            parts_begin(&records, reading->sink);
        if (!(reading->sink ? reading_copy(reading, records.member, length, 1, "a record")
                            : reading_skip(reading, length, "a record")) ||
            !read_marker(reading, &again, &says_so, form) || again != length || says_so != continues)
            return false;
        position += length + 2 * form.width;
        whole = length + (continues ? whole : 0);
        if (reading->sink && !goes_on && !parts_end(&records, reading->sink, whole))
            return false;
    }
    return !goes_on && reading->input->size > 0;
}

static const marker_form *find_form(const reader_input *input)
{
    problem ignored = {0};
    for (const marker_form *form = forms; form < forms + COUNT_OF(forms); form++) {
        bool fits = walk_records(&(file_reading){NULL, input, &ignored}, *form);
        rewind(input->file);
        if (fits)
            return form;
    }
    return NULL;
}

static bool recognises(const reader_input *input)
{
    return find_form(input);
}

static bool read_records(member_sink *sink, const reader_input *input, problem *damage)
{
    const marker_form *form = find_form(input);
    return form ? walk_records(&(file_reading){sink, input, damage}, *form)
                : problem_set(damage, "its records' lengths do not add up");
}

const format_reader fortran_reader = {"Fortran", recognises, read_records};

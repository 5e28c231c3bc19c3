#include "sweep/formats/inferred_values.h"

#include "sweep/formats/layout_pattern.h"

#include <stdlib.h>

enum {
    MARGIN = 256, /* the bytes on each side of a difference that its type is inferred from */
    BODY = LONGEST_STRETCH - 2 * MARGIN,
    BUFFER_SIZE = 1 << 18,
    LONGEST_TRUST = 256, /* stretches, after which the layout is inferred again */
    /* So many differences in what is no float show a file that is compressed, or shifted. Inference, which is
     * slow, has then nothing more to say. */
    MOST_EXACT_CHANGES = 4096
};

typedef struct {
    const binary_pair *files;
    void (*note)(void *context, const inferred_value *value);
    void *context;
    uint8_t expected[BUFFER_SIZE], found[BUFFER_SIZE];
    uint64_t offset; /* of the buffers, in the files */
    size_t size;
    size_t done; /* all before it has been judged, and a value starts here */
    layout_pattern pattern;
    uint32_t trusted, exact_changes;
    stretch_layout layout;
} value_finder;

/* Keeps a margin before `done`. False once a file has ended. */
static bool refill(value_finder *finder)
{
    const bit_set *ignored = finder->files->ignored;
    size_t dropped = finder->done > MARGIN ? finder->done - MARGIN : 0, kept = finder->size - dropped;
    memmove(finder->expected, finder->expected + dropped, kept);
    memmove(finder->found, finder->found + dropped, kept);
    finder->offset += dropped;
    finder->done -= dropped;
    size_t read = fread(finder->expected + kept, 1, BUFFER_SIZE - kept, finder->files->expected);
    finder->size = kept + fread(finder->found + kept, 1, read, finder->files->found);
    for (size_t at = kept; at < finder->size && finder->offset + at < 64 * ignored->count; at++)
        if (bit_set_has(ignored, finder->offset + at))
            finder->found[at] = finder->expected[at];
    return finder->size == BUFFER_SIZE;
}

static size_t next_difference(const value_finder *finder, size_t end)
{
    size_t at = finder->done;
    while (at + MARGIN <= end && memcmp(finder->expected + at, finder->found + at, MARGIN) == 0)
        at += MARGIN;
    while (at < end && finder->expected[at] == finder->found[at])
        at++;
    return at;
}

static void judge_value(value_finder *finder, const value_encoding *encoding, size_t at)
{
    const uint8_t *expected = finder->expected + at, *found = finder->found + at;
    size_t judged = finder->done > at ? finder->done - at : 0;
    finder->done = at + encoding->width;
    if (memcmp(expected + judged, found + judged, encoding->width - judged) == 0)
        return;
    finder->exact_changes += !encoding->exponent_bits && finder->exact_changes < MOST_EXACT_CHANGES;
    finder->note(finder->context,
                 &(inferred_value){finder->offset + at, encoding, encoding_read(encoding, expected),
                                   encoding_read(encoding, found), encoding_error(encoding, expected, found),
                                   found});
}

static void judge_stretch(value_finder *finder, size_t first)
{
    size_t start = first > MARGIN ? first - MARGIN : 0,
           last = first + BODY < finder->size ? first + BODY : finder->size;
    while (finder->expected[last - 1] == finder->found[last - 1])
        last--;
    size_t end = last + MARGIN < finder->size ? last + MARGIN : finder->size;
    stretch bytes = {finder->expected + start, finder->found + start, end - start, finder->offset + start};
    bool goes_on = finder->pattern.period && finder->done >= start && end < finder->size &&
                   ++finder->trusted % LONGEST_TRUST != 0 &&
                   pattern_continue(finder->layout, &finder->pattern, bytes, finder->done - start);
    if (!goes_on) {
        layout_infer(finder->layout, bytes, finder->files->hints);
        pattern_learn(&finder->pattern, finder->layout, bytes);
    }
    for (size_t at = start; at < last; at++)
        if (finder->layout[at - start] && at + finder->layout[at - start]->width > finder->done)
            judge_value(finder, finder->layout[at - start], at);
}

bool inferred_value_is_element(const inferred_value *value, value_type type)
{
    return value_type_is_float(type) && value->encoding->type == type && !value->encoding->is_big_endian &&
           value->offset % value_type_size(type) == 0;
}

void inferred_values_find(const binary_pair *files, void (*note)(void *context, const inferred_value *value),
                          void *context)
{
    value_finder *finder = need(calloc(1, sizeof *finder));
    finder->files = files;
    finder->note = note;
    finder->context = context;
    for (bool has_more = true; has_more;) {
        has_more = refill(finder);
        size_t end = has_more ? finder->size - LONGEST_STRETCH : finder->size;
        for (size_t first; (first = next_difference(finder, end)) < end;) {
            if (finder->exact_changes < MOST_EXACT_CHANGES)
                judge_stretch(finder, first);
            else
                judge_value(finder, &encodings[AS_BYTE], first);
        }
        if (finder->done + MARGIN < end) {
            finder->done = end;
            finder->pattern.period = 0;
        }
    }
    free(finder);
}

/* GROMACS's .cpt. Its state is left to inference, since the layout changes with each release. But it starts
 * with a date, and near its end it lists the size and MD5 sum of each output file. Those are no results: they
 * change with each timer in the log, and the files themselves are compared. */
#include "sweep/formats/readers/reading.h"

#include <string.h>

enum {
    FIRST_WORD = 171817,
    LAST_WORD = 171819,
    WORD = 4,            /* XDR pads all to it */
    OPENING_STRINGS = 6, /* the version, three of the build, the program and the date */
    SIZE_WORDS = 3,
    SUM_WORDS = 16, /* a byte in each */
    TAIL_SIZE = 1 << 16
};

static uint64_t padded(uint64_t size)
{
    return (size + WORD - 1) / WORD * WORD;
}

/* The size of the list of files that starts here, or 0. */
static size_t file_list_size(const uint8_t *bytes, size_t size)
{
    size_t at = WORD;
    for (uint64_t files = number_at(bytes, WORD, true); files > 0; files--) {
        uint64_t length = at + WORD <= size ? number_at(bytes + at, WORD, true) : 0;
        uint64_t end = at + padded(length) + (uint64_t)WORD * (1 + SIZE_WORDS + SUM_WORDS);
        if (length < strlen("a.b") || end > size || memchr(bytes + at + WORD, '\0', length) ||
            !memchr(bytes + at + WORD, '.', length))
            return 0;
        for (at = end - (size_t)WORD * SUM_WORDS; at < end; at += WORD)
            if (number_at(bytes + at, WORD, true) > UINT8_MAX)
                return 0;
    }
    return at > WORD ? at : 0;
}

static bool recognises(const reader_input *input)
{
    return input->start_size >= WORD && number_at(input->start, WORD, true) == FIRST_WORD;
}

static bool read_state(member_sink *sink, const reader_input *input, problem *damage)
{
    const file_reading *reading = &(file_reading){sink, input, damage};
    bool is_read = reading_skip(reading, WORD, "its header");
    for (uint64_t i = 0, length; is_read && i < OPENING_STRINGS; i++)
        is_read = reading_number(reading, &length, WORD, true, "its header") &&
                  reading_skip(reading, padded(length), "its header");
    if (!is_read)
        return false;
    uint8_t tail[TAIL_SIZE];
    uint64_t left = reading_left(reading), size = left < sizeof tail ? left : sizeof tail;
    member_id state = sink->begin(sink, "state", TYPE_BINARY, (array_shape){0});
    if (!reading_copy(reading, state, left - size, 1, "its state") ||
        !reading_take(reading, tail, size, "its state"))
        return false;
    if (size < WORD || number_at(tail + size - WORD, WORD, true) != LAST_WORD)
        return problem_set(damage, "it ends inside its state");
    size_t list = 0, list_size = 0;
    while (list + WORD < size && !(list_size = file_list_size(tail + list, size - list)))
        list += WORD;
    return sink->write(sink, state, tail, list) &&
           sink->write(sink, state, tail + list + list_size, size - list - list_size);
}

const format_reader gromacs_checkpoint_reader = {"GROMACS checkpoint", recognises, read_state};

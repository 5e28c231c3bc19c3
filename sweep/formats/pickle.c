/* Python's pickles, of protocol 2 and later. Nothing is built or run: the opcodes are only sorted into floats,
 * byte strings, which hold NumPy's arrays, and all the rest, which becomes a text. */
#include "sweep/formats/reading.h"

#include <inttypes.h>
#include <string.h>

enum {
    PROTOCOL = 0x80,
    STOP = '.',
    FLOAT = 'G',
    SIGNED_INTEGER = 'J',
    FRAME = 0x95,
    NEWEST_PROTOCOL = 5,
    TEXT_PIECE = 4096
};

typedef enum { NUMBER, STRING, BYTES, LINES } argument_kind;

/* From Python's pickletools. `size` is that of the number or of the length, or how many lines there are. */
static const struct {
    const char *opcodes;
    argument_kind kind;
    uint8_t size;
} arguments[] = {
    {"G\x95", NUMBER, 8},
    {"(.012NQRabd}el]ost)u\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94\x97\x98", NUMBER, 0},
    {"Khq\x80\x82", NUMBER, 1},
    {"M\x83", NUMBER, 2},
    {"Jjr\x84", NUMBER, 4},
    {"U\x8a\x8c", STRING, 1},
    {"X\x8b", STRING, 4},
    {"\x8d", STRING, 8},
    {"C", BYTES, 1},
    {"BT", BYTES, 4},
    {"\x8e\x96", BYTES, 8},
    {"FILPSVgp", LINES, 1},
    {"ci", LINES, 2},
};

typedef struct {
    file_reading reading; /* without a sink, the pickle is only checked */
    member_id structure, floats;
    bool has_floats;
    numbered_parts arrays;
} pickle;

static bool write_text(const pickle *file, const char *text, size_t size)
{
    return !file->reading.sink || reading_write_line(&file->reading, file->structure, text, size);
}

static bool read_lines(const pickle *file, uint32_t count)
{
    char line[TEXT_PIECE];
    for (; count > 0; count--)
        if (!fgets(line, sizeof line, file->reading.input->file) || !strchr(line, '\n') ||
            !write_text(file, line, strlen(line) - 1))
            return false;
    return true;
}

static bool read_string(const pickle *file, uint64_t size)
{
    char piece[TEXT_PIECE];
    for (size_t part; size > 0; size -= part) {
        part = size < sizeof piece ? size : sizeof piece;
        if (!reading_take(&file->reading, piece, part, "a string") || !write_text(file, piece, part))
            return false;
    }
    return true;
}

static bool keep_argument(pickle *file, int32_t opcode, argument_kind kind, uint64_t number)
{
    member_sink *sink = file->reading.sink;
    if (opcode == FLOAT && !file->has_floats)
        file->floats = sink->begin(sink, "floats", TYPE_F64, (array_shape){1, {EXTENT_AS_WRITTEN}});
    file->has_floats |= opcode == FLOAT;
    char line[64];
    int64_t shown = opcode == SIGNED_INTEGER ? (int32_t)number : (int64_t)number;
    int32_t length = kind == NUMBER && opcode != FLOAT && opcode != FRAME && shown != 0
                         ? snprintf(line, sizeof line, "op_%02x %" PRId64 "\n", opcode, shown)
                         : snprintf(line, sizeof line, "op_%02x\n", opcode);
    if (!sink->write(sink, file->structure, line, (size_t)length))
        return false;
    if (kind == BYTES) {
        parts_begin(&file->arrays, sink);
        return reading_copy(&file->reading, file->arrays.member, number, 1, "an array") &&
               parts_end(&file->arrays, sink, number);
    }
    return opcode == FLOAT ? sink->write(sink, file->floats, &number, sizeof number)
                           : kind != STRING || read_string(file, number);
}

static bool read_argument(pickle *file, int32_t opcode)
{
    size_t row = 0;
    while (row < COUNT_OF(arguments) && !(opcode && strchr(arguments[row].opcodes, opcode)))
        row++;
    if (row == COUNT_OF(arguments))
        return false;
    argument_kind kind = arguments[row].kind;
    uint64_t number;
    if (kind == LINES)
        return read_lines(file, arguments[row].size);
    if (!reading_number(&file->reading, &number, arguments[row].size, opcode == FLOAT, "a value"))
        return false;
    if (file->reading.sink)
        return keep_argument(file, opcode, kind, number);
    return kind == NUMBER || reading_skip(&file->reading, number, "a value");
}

/* One file may hold several pickles. */
static bool walk_opcodes(pickle *file)
{
    int32_t last = STOP;
    for (int32_t opcode; (opcode = getc(file->reading.input->file)) != EOF; last = opcode)
        if ((last == STOP && opcode != PROTOCOL) || !read_argument(file, opcode))
            return false;
    return last == STOP;
}

/* Two bytes are too weak a signature, and joblib and others put raw data among the opcodes. */
static bool recognises(const reader_input *input)
{
    return input->start_size > 2 && input->start[0] == PROTOCOL && input->start[1] <= NEWEST_PROTOCOL &&
           walk_opcodes(&(pickle){.reading = {NULL, input, &(problem){0}}});
}

static bool read_pickles(member_sink *sink, const reader_input *input, problem *damage)
{
    return walk_opcodes(&(pickle){.reading = {sink, input, damage},
                                  .structure = sink->begin(sink, "structure", TYPE_TEXT, (array_shape){0}),
                                  .arrays = {.noun = "array"}});
}

const format_reader pickle_reader = {"pickle", recognises, read_pickles};

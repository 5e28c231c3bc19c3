/* Python's pickles, of protocol 2 and later. Each opcode's argument goes to one member: the array that
 * pickle_arrays.h found for it, a numbered part where it is other bytes, or else a text. */
#include "sweep/formats/readers/pickle_arrays.h"
#include "sweep/formats/readers/pickle_steps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_PROTOCOL = 5, BLOCK_SIZE = 4096, CONVINCING_STEPS = 8 };

typedef struct {
    file_reading reading; /* without a sink, the pickle is only checked */
    pickle_arrays found;
    member_id *members; /* of the arrays */
    uint64_t steps;
    size_t next_piece;
    member_id structure, text, floats;
    bool has_floats;
    numbered_parts bytes;
} pickle;

static bool copy_string(const pickle *file, uint64_t size)
{
    char block[BLOCK_SIZE];
    for (size_t part; size > 0; size -= part) {
        part = size < sizeof block ? size : sizeof block;
        if (!reading_take(&file->reading, block, part, "a string") ||
            !reading_write_line(&file->reading, file->text, block, part))
            return false;
    }
    return true;
}

/* The string is known to be UTF-8 of characters below 256. */
static bool copy_latin_1(const file_reading *reading, member_id member, uint64_t size, size_t swapped)
{
    uint8_t block[BLOCK_SIZE];
    while (size > 0) {
        size_t length = 0;
        while (size > 0 && length < sizeof block) {
            uint8_t byte = (uint8_t)getc_unlocked(reading->input->file);
            size -= byte < 0x80 ? 1 : 2;
            block[length++] =
                (uint8_t)(byte < 0x80 ? byte : byte << 6 | (getc_unlocked(reading->input->file) & 0x3f));
        }
        value_swap(block, length / swapped, swapped);
        if (!reading->sink->write(reading->sink, member, block, length))
            return false;
    }
    return true;
}

static bool copy_piece(const pickle *file, const pickle_step *step, const pickle_piece *piece)
{
    member_id member = file->members[piece->array];
    size_t swapped = piece->is_big_endian ? value_type_size(file->found.arrays.items[piece->array].type) : 1;
    if (step->kind == ARGUMENT_STRING)
        return copy_latin_1(&file->reading, member, step->number, swapped);
    if (step->kind == ARGUMENT_BYTES)
        return reading_copy(&file->reading, member, step->number, swapped, "an array");
    return file->reading.sink->write(file->reading.sink, member, &step->number, sizeof step->number);
}

static bool copy_unnamed(pickle *file, const pickle_step *step)
{
    member_sink *sink = file->reading.sink;
    if (step->kind == ARGUMENT_LINES)
        return reading_write_line(&file->reading, file->text, step->lines, strlen(step->lines));
    if (step->kind == ARGUMENT_STRING)
        return copy_string(file, step->number);
    if (step->kind == ARGUMENT_BYTES) {
        parts_begin(&file->bytes, sink);
        return reading_copy(&file->reading, file->bytes.member, step->number, 1, "an array") &&
               parts_end(&file->bytes, sink, step->number);
    }
    if (step->opcode != PICKLE_FLOAT)
        return true;
    if (!file->has_floats)
        file->floats = sink->begin(sink, "later floats", TYPE_F64, (array_shape){1, {EXTENT_AS_WRITTEN}});
    file->has_floats = true;
    return sink->write(sink, file->floats, &step->number, sizeof step->number);
}

/* An integer may be a process id, which only a text sees through, and its size chooses its opcode. */
static bool copy_opcode(const pickle *file, const pickle_step *step)
{
    member_sink *sink = file->reading.sink;
    if (strchr("JKM", step->opcode)) {
        char line[16];
        int32_t length = snprintf(line, sizeof line, "%" PRId32 "\n", (int32_t)step->number);
        return sink->write(sink, file->structure, "J", 1) &&
               sink->write(sink, file->text, line, (size_t)length);
    }
    /* A frame's place and size follow from the rest. */
    uint32_t argument = (uint32_t)step->number;
    bool has_argument = step->kind == ARGUMENT_NUMBER && step->opcode != PICKLE_FLOAT && argument != 0;
    return step->opcode == PICKLE_FRAME ||
           (sink->write(sink, file->structure, &step->opcode, 1) &&
            (!has_argument || sink->write(sink, file->structure, &argument, sizeof argument)));
}

static bool copy_step(pickle *file, const pickle_step *step)
{
    if (!copy_opcode(file, step))
        return false;
    if (file->next_piece < file->found.pieces.count &&
        file->found.pieces.items[file->next_piece].step == file->steps)
        return copy_piece(file, step, &file->found.pieces.items[file->next_piece++]);
    return copy_unnamed(file, step);
}

/* One file may hold several pickles. */
static bool walk_steps(pickle *file)
{
    pickle_step step = {.opcode = PICKLE_STOP};
    for (; step.opcode != PICKLE_STOP || reading_left(&file->reading) > 0; file->steps++) {
        bool starts = step.opcode == PICKLE_STOP;
        if (!pickle_step_read(&step, &file->reading) || (starts && step.opcode != PICKLE_PROTOCOL))
            return false;
        if (file->reading.sink
                ? !copy_step(file, &step)
                : step.kind != ARGUMENT_NUMBER && !reading_skip(&file->reading, step.number, "a value"))
            return false;
    }
    return true;
}

/* Two bytes are too weak a signature, so all must be opcodes, or else the file must end among them. joblib puts
 * raw data there, which may pass for the length of a string, but its files end as they should. */
static bool recognises(const reader_input *input)
{
    if (input->start_size <= 2 || input->start[0] != PICKLE_PROTOCOL || input->start[1] > NEWEST_PROTOCOL)
        return false;
    problem damage = {0};
    pickle file = {.reading = {NULL, input, &damage}};
    return walk_steps(&file) || (file.steps >= CONVINCING_STEPS && (damage.status || feof(input->file)) &&
                                 fseeko(input->file, -1, SEEK_END) == 0 && getc(input->file) != PICKLE_STOP);
}

static bool read_pickles(member_sink *sink, const reader_input *input, problem *damage)
{
    pickle file = {
        .reading = {sink, input, damage}, .found = pickle_arrays_read(input), .bytes = {.noun = "byte string"}};
    rewind(input->file);
    file.structure = sink->begin(sink, "structure", TYPE_BYTES, (array_shape){0});
    file.text = sink->begin(sink, "strings and integers", TYPE_TEXT, (array_shape){0});
    file.members = need(calloc(file.found.arrays.count + 1, sizeof(member_id)));
    FOR_EACH(array, file.found.arrays)
        file.members[array - file.found.arrays.items] =
            sink->begin(sink, array->name, array->type, array->shape);
    bool is_read = walk_steps(&file);
    pickle_arrays_free(&file.found);
    free(file.members);
    return is_read || problem_set(damage, "it is cut short");
}

const format_reader pickle_reader = {"pickle", recognises, read_pickles};

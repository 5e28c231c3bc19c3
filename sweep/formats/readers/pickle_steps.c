#include "sweep/formats/readers/pickle_steps.h"

#include <string.h>

/* From Python's pickletools. `size` is that of the number or of the length, or how many lines there are. */
static const struct {
    const char *opcodes;
    argument_kind kind;
    uint8_t size;
} arguments[] = {
    {"G\x95", ARGUMENT_NUMBER, 8},
    {"(.012NQRabd}el]ost)u\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x92\x93\x94\x97\x98", ARGUMENT_NUMBER, 0},
    {"Khq\x80\x82", ARGUMENT_NUMBER, 1},
    {"M\x83", ARGUMENT_NUMBER, 2},
    {"Jjr\x84", ARGUMENT_NUMBER, 4},
    {"U\x8a\x8c", ARGUMENT_STRING, 1},
    {"X\x8b", ARGUMENT_STRING, 4},
    {"\x8d", ARGUMENT_STRING, 8},
    {"C", ARGUMENT_BYTES, 1},
    {"BT", ARGUMENT_BYTES, 4},
    {"\x8e\x96", ARGUMENT_BYTES, 8},
    {"FILPSVgp", ARGUMENT_LINES, 1},
    {"ci", ARGUMENT_LINES, 2},
};

static bool read_lines(char *into, FILE *file, uint32_t count)
{
    for (; count > 0; count--) {
        if (!fgets(into, PICKLE_LONGEST_LINE, file) || !(into = strchr(into, '\n')))
            return false;
        *into++ = count > 1 ? ' ' : '\0';
    }
    return true;
}

bool pickle_step_read(pickle_step *step, const file_reading *reading)
{
    int32_t opcode = getc(reading->input->file);
    size_t row = 0;
    while (row < COUNT_OF(arguments) && !(opcode > 0 && strchr(arguments[row].opcodes, opcode)))
        row++;
    if (row == COUNT_OF(arguments))
        return false;
    step->opcode = (uint8_t)opcode;
    step->kind = arguments[row].kind;
    step->number = 0;
    return step->kind == ARGUMENT_LINES
               ? read_lines(step->lines, reading->input->file, arguments[row].size)
               : reading_number(reading, &step->number, arguments[row].size, opcode == PICKLE_FLOAT, "a value");
}

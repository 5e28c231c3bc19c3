/* The opcodes of Python's pickles, one at a time. */
#ifndef RIFFLE_FORMATS_PICKLE_STEPS_H
#define RIFFLE_FORMATS_PICKLE_STEPS_H

#include "sweep/formats/readers/reading.h"

enum {
    PICKLE_PROTOCOL = 0x80,
    PICKLE_FRAME = 0x95,
    PICKLE_STOP = '.',
    PICKLE_FLOAT = 'G',
    PICKLE_SIGNED_INTEGER = 'J',
    PICKLE_LONGEST_LINE = 4096
};

typedef enum { ARGUMENT_NUMBER, ARGUMENT_STRING, ARGUMENT_BYTES, ARGUMENT_LINES } argument_kind;

typedef struct {
    uint8_t opcode;
    argument_kind kind;
    uint64_t number;                     /* or the size of a string or of bytes, which the caller reads next */
    char lines[2 * PICKLE_LONGEST_LINE]; /* with a blank between them */
} pickle_step;

/* False at the end of the file, and where no opcode starts. */
bool pickle_step_read(pickle_step *step, const file_reading *reading);

#endif

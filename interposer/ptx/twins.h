/* The PTX pass: adds the twins of interposer/abi/twin_format.h to a module, and changes nothing else. */
#ifndef RIFFLE_PTX_TWINS_H
#define RIFFLE_PTX_TWINS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const char *bytes;
    size_t size;
} cubin;

/* `assembled` is the same module after ptxas, or empty. False, with nothing written, for a module that has no
 * function, has its twins already, or is not understood. */
bool ptx_twins_write(FILE *out, const char *text, cubin assembled, bool is_relocatable);

#endif

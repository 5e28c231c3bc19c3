/* Writes the .ptx files of this folder into a twin. */
#ifndef RIFFLE_PTX_SNIPPETS_H
#define RIFFLE_PTX_SNIPPETS_H

#include "interposer/ptx/atomics.h"

#include <stdio.h>

void ptx_write_prologue(FILE *out);
void ptx_write_nap(FILE *out);

/* The addition itself must follow, and then this. */
void ptx_write_exact_add(FILE *out, const ptx_float_add *add);
#define PTX_END_OF_EXACT_ADD "\n$riffle_added:\n}"

#endif

/* Writes the .ptx files of this folder into a twin. */
#ifndef RIFFLE_PTX_SNIPPETS_H
#define RIFFLE_PTX_SNIPPETS_H

#include "interposer/ptx/atomics.h"

#include <stdio.h>

extern const char ptx_prologue[], ptx_nap[];
void ptx_write_snippet(FILE *out, const char *snippet);

/* The addition itself must follow, and then this. */
void ptx_write_exact_add(FILE *out, const ptx_float_add *add);
#define PTX_END_OF_EXACT_ADD "\n$riffle_added:\n}"

/* Before the atomic, after it, or before a branch that may miss it: `beside` is that statement. */
extern const char ptx_store_early[], ptx_store_late[], ptx_store_on_leaving[];
void ptx_write_store(FILE *out, const char *snippet, const ptx_late_store *late, const ptx_statement *beside);

#endif

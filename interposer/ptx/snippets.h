/* Writes the .ptx files of this folder into a twin. */
#ifndef RIFFLE_PTX_SNIPPETS_H
#define RIFFLE_PTX_SNIPPETS_H

#include "interposer/ptx/atomics.h"
#include "interposer/ptx/late_stores.h"

#include <stdio.h>

void ptx_write_prologue(FILE *out);
void ptx_write_nap(FILE *out);

/* The addition itself must follow, and then this. */
void ptx_write_exact_add(FILE *out, const ptx_float_add *add);
#define PTX_END_OF_EXACT_ADD "\n$riffle_added:\n}"

/* These go round the atomic. */
void ptx_write_store_early(FILE *out, const ptx_late_store *late);
void ptx_write_store_late(FILE *out, const ptx_late_store *late);
void ptx_write_store_on_leaving(FILE *out, const ptx_late_store *late, const ptx_statement *branch);

#endif

/* Adds riffle_loops.h's macros to reorderable loops. Every insertion stays on its line. */
#ifndef RIFFLE_SCAN_REWRITE_H
#define RIFFLE_SCAN_REWRITE_H

#include "interposer/compile/scan/model/model.h"

typedef struct {
    position at;
    const char *index;
    char *inspector;         /* NULL for a loop that stays as it is */
    uint32_t clauses_offset; /* of a `parallel for`: where a clause can go in its directive; else 0 */
    bool declares_index;
} planned_loop;

typedef LIST(planned_loop) rewrite_plan;

/* A loop in a template comes once for each instance, and is rewritten only if all agree. */
void rewrite_add_loop(rewrite_plan *plan, const model *of, const scope *loop, const char *inspector);

/* The file's text with the macros added, if any. The caller frees it. */
char *rewrite_file(size_t *size, const rewrite_plan *plan, const source_file *file, bool is_cuda);

#endif

/* What a quantity and its output are called. The next sweep must find the same, so a star stands for each part
 * of a file's name that varies, as in out_*.dat. */
#ifndef RIFFLE_COMPARE_OUTPUT_NAMES_H
#define RIFFLE_COMPARE_OUTPUT_NAMES_H

#include "sweep/compare/pairing.h"

typedef struct {
    char *output;
    char *within; /* a member of a file, or the name of a result; NULL for none */
} output_name;

/* `changed` has a bit for each run of digits in its label that some other run does not share. */
output_name output_name_make(const run_output *output, name_rule rule, uint64_t changed);
void output_name_free(output_name *name);

/* `changed`, for each of `own`'s outputs. The caller frees them. */
uint64_t *output_names_find_changed(const run *own, const name_rule *rules, const run_list *runs);

/* Of a quantity in that output. `label` is NULL for a whole array. The caller frees it. */
char *output_name_for(const output_name *name, const char *label);

#endif

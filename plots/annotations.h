/* The findings of a sweep as SARIF: culprits and races at their lines, and what was not tested. */
#ifndef RIFFLE_PLOTS_ANNOTATIONS_H
#define RIFFLE_PLOTS_ANNOTATIONS_H

#include "common/command/sarif.h"
#include "sweep/model/summary.h"

#include <stdio.h>

void annotations_write(FILE *out, const sweep_summary *summary);

/* A rule for each cause, and then this one. */
enum { RULE_FOR_VERDICT = CAUSES };
void annotations_add_rules(sarif_log *log);

/* The line that is annotated for it. */
const source_place *annotations_place(const culprit *found);

#endif

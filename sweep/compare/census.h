/* Counts the lines of each wording in the baseline and its controls, and so finds the families of wordings, and
 * the progress lines. */
#ifndef RIFFLE_COMPARE_CENSUS_H
#define RIFFLE_COMPARE_CENSUS_H

#include "sweep/compare/marks.h"
#include "sweep/compare/proof.h"

/* One text, as each run of an experiment wrote it. */
typedef struct {
    const clock_experiment *experiment;
    const run_output *const *outputs; /* NULL for a run that did not */
    output_source source;
} text_versions;

typedef struct {
    int64_t in_run[MOST_CONTROLS]; /* how many more lines than the baseline */
} line_surplus;

/* By wording, and a family's under its own. A wording of which no run has more or fewer lines may be absent. */
typedef MAP(line_surplus) line_census;

/* Marks the families and the progress lines. */
line_census census_take(text_marks *marks, proof_doubts *doubts, const text_versions *versions);

#endif

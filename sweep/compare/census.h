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
    const line_filter *filter;
} text_versions;

typedef struct {
    int64_t in_run[MOST_CONTROLS]; /* how many more lines than the baseline */
} line_surplus;

typedef struct {
    index_table wordings;
    LIST(line_surplus) surpluses; /* for each of those; a family's is under its own wording */
} line_census;

/* Marks the families and the progress lines. */
line_census census_take(text_marks *marks, proof_doubts *doubts, const text_versions *versions);

/* NULL where no run has more or fewer of its lines. */
line_surplus *census_find(line_census *census, uint64_t family);
void census_free(line_census *census);

#endif

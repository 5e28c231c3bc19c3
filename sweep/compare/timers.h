/* Finds by experiment which parts of the baseline's outputs follow the clock: timers, rates and dates, whatever
 * their labels. proof.h has the rule. */
#ifndef RIFFLE_COMPARE_TIMERS_H
#define RIFFLE_COMPARE_TIMERS_H

#include "sweep/compare/marks.h"
#include "sweep/compare/pairing.h"

typedef struct {
    text_marks lines;      /* of a text */
    bit_set bytes;         /* of a binary output */
    bool is_compressed;    /* and follows the clock, so that its results cannot be told from its timers */
    bool is_repeated;      /* byte for byte, by a control. So it holds no process id */
    bool varies_by_chance; /* its name is random, and its bytes differ between two runs of one schedule */
    bool follows_seed;     /* its name is random, and its bytes differ in a run with other random bytes */
} output_timers;

typedef struct {
    output_timers *outputs; /* these two have one for each of the baseline's */
    name_rule *names;
    size_t count;
    bool files_follow_clock; /* in their number */
    proof_doubts doubts;
} timer_findings;

timer_findings timers_find(const clock_experiment *experiment, const line_filter *filter);
void timers_free(timer_findings *found);

/* census.c. Counts the lines of each wording in the baseline and its controls, and so finds the families of
 * wordings, and the progress lines. */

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

/* text_timers.c. Finds the values of a text that follow the clock, by pairing each line of the baseline with
 * its twin in each control. */

text_marks text_timers_find(proof_doubts *doubts, const text_versions *versions);

#endif

/* Judges each configuration of a stored sweep. */
#ifndef RIFFLE_JUDGE_FINDINGS_H
#define RIFFLE_JUDGE_FINDINGS_H

#include "sweep/compare/compare.h"
#include "sweep/model/description.h"

/* Two errors that chance alone sets apart, such as the largest of many and a single one, lie within this. */
#define CHANCE_FACTOR 16.0

typedef struct {
    verdict verdict;
    char *reason; /* why it is untested, or its worst example */
    uint32_t runs, failures;
    size_t distinct;
    uint64_t values, values_differing;
    double max_rel_error, max_abs_error;
    bool exceeds_tolerance;
    uint32_t telling_ranks; /* a number of ranks that gives the verdict, where that varies; else 0 */
    uint32_t smallest_team; /* that gives the verdict, where teams vary; else 0 */
    const difference *farthest;
    const run *worst; /* the farthest run, if it can be replayed */
} config_finding;

typedef struct {
    verdict verdict;        /* of comparing the runs: sweep/judge/ruling.h has the last word */
    riffle_config deciding; /* the configuration that the verdict comes from */
    char *reason;           /* why the sweep is untested */
    config_finding configs[RIFFLE_CONFIG_COUNT];
    const run *baseline;
    difference *differences;   /* one for each run */
    bool has_own_chance;       /* two runs of one schedule differ */
    const run_output *guessed; /* a binary output that drifts, and whose type is only guessed; or NULL */
    uint32_t printed_digits;   /* the most that any floating-point result shows */
    string_list ignored, not_tested, notes;
    string_list gaps; /* orders that were not varied, and results that were not read; each with its remedy */
    quantity_list quantities;
} sweep_findings;

/* They point into the runs, and mean nothing if the store has failed. */
sweep_findings findings_make(sweep_store *store, const sweep_description *description, const run_list *runs);
void findings_free(sweep_findings *findings, const run_list *runs);

bool findings_move(const config_finding *finding);

/* The joint runs go farther than those of any one amplified configuration. */
bool findings_need_joint_runs(const sweep_findings *findings);

#endif

/* Runs the program with only some sites amplified, and compares each such run with the stored sweep's baseline.
 * It also gathers what those runs show of sites and races. */
#ifndef RIFFLE_BLAME_EXPERIMENT_H
#define RIFFLE_BLAME_EXPERIMENT_H

#include "sweep/compare/compare.h"
#include "sweep/model/bit_set.h"
#include "sweep/model/index_table.h"
#include "sweep/model/race.h"
#include "sweep/search/subject.h"

typedef struct {
    riffle_token token;
    bit_set sites;              /* indices of those that get `treatment` */
    riffle_treatment treatment; /* the others are held; or where this is RIFFLE_HOLD, amplified */
    bool is_whole;              /* with no selection at all, as in a sweep */
    uint32_t attempt;           /* tells reruns of one experiment apart */
    bit_set exact; /* kernels whose float atomics do not round; it is compared with a baseline like it */
    bool keeps_stores_in_place; /* as a fence before each atomic would */
    bool keeps_alignment;       /* of the heap blocks that it moves */
    uint32_t most_repeats;      /* of a launch, on restored memory */
    bool varies_team_queries;   /* see riffle_selection */
    riffle_inspection inspection;
} experiment;

typedef struct {
    double error; /* the largest relative one */
    const char *example;
    riffle_digest digest; /* equal for equal results */
    verdict verdict;
    bool exceeds_tolerance;
    bool has_sums, keeps_bound;
    bool leaves_bound;    /* which the baseline kept */
    bool has_other_terms; /* its exact atomics were given other terms than the baseline's */
} outcome;

typedef struct {
    riffle_digest name; /* of the experiment */
    outcome outcome;    /* which owns its example */
} remembered_outcome;

typedef struct exact_baseline exact_baseline;

/* A series of experiments on one stored sweep. It must not move once it is open. */
typedef struct {
    sweep_subject *subject;
    problem *problem; /* once it is set nothing runs, and every experiment is VERDICT_UNTESTED */

    bool awaits_launches; /* in all further experiments, once a missing wait has been found */

    /* What the experiments have shown so far: */
    LIST(run_site) sites; /* in the order first met */
    bit_set watched;      /* by the race detector */
    race_list races;
    race_list harmless_races; /* those of them that are in a culprit, and are not its cause */
    string_list gaps;
    outcome farthest; /* of the runs that count as a sweep's do: those that some machine could make */
    uint32_t runs;
    bool is_noisy;  /* two runs of one schedule may differ */
    outcome chance; /* of the sweep's second run of the baseline */

    /* The rest is for experiment.c alone. */
    index_table site_ids;
    run_list stored;
    line_filter filter;
    clock_experiment controls;
    reference against;
    bool baseline_keeps_bound;
    LIST(remembered_outcome) remembered;
    LIST(exact_baseline *) exact_baselines;
    bit_set float_kernels;
    riffle_scales *scales; /* of their sums; NULL until they are measured */
} experiment_series;

void experiments_open(experiment_series *series, sweep_subject *subject, problem *found);
void experiments_close(experiment_series *series);

/* The size of a region that is held. */
uint32_t experiments_baseline_team(const experiment_series *series);

/* An experiment is run once, and remembered. */
outcome experiment_run(experiment_series *series, experiment wanted);

/* Runs several side by side, for experiment_run to remember. */
void experiments_run_ahead(experiment_series *series, const experiment *wanted, size_t count);

/* The kernels that can be made exact. The first call measures their sums, and finds none if those will not stay
 * within a scale. */
const bit_set *experiments_float_kernels(experiment_series *series);

/* One run with every site held, whose output is not compared, since a kernel may print. Where it does not end
 * well, `failure` says how. The caller frees both. */
repeat_list experiments_repeat_launches(experiment_series *series, riffle_token token, uint32_t most_repeats,
                                        char **failure);

/* Runs them side by side, for what their inspections leave. They end early, so nothing is compared. */
void experiments_inspect(experiment_series *series, inspection_entries *entries, const experiment *wanted,
                         size_t count);

/* The number of sites, for one that was never met. */
size_t experiments_index_of(const experiment_series *series, uint64_t id);

/* The token of a sweep's run, able to finish if the sweep's could. It leaves streams and multiprocessors
 * alone, which have searches of their own, and so does a joint one the environment. */
riffle_token experiment_token(const experiment_series *series, riffle_config config, uint32_t index);

/* The worse verdict and the larger error. */
outcome outcome_farthest(outcome a, outcome b);

#endif

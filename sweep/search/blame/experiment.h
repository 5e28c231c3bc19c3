/* Runs the program with only some sites amplified, and compares each such run with the stored sweep's baseline.
 * It also gathers what those runs show of sites and races. A process has one such series of experiments. */
#ifndef RIFFLE_BLAME_EXPERIMENT_H
#define RIFFLE_BLAME_EXPERIMENT_H

#include "sweep/compare/compare.h"
#include "sweep/model/bit_set.h"
#include "sweep/search/probe.h"

typedef struct {
    riffle_token token;
    bit_set sites;              /* indices of those that get `treatment` */
    riffle_treatment treatment; /* the others are held; or where this is RIFFLE_HOLD, amplified */
    bool is_whole;              /* with no selection at all, as in a sweep */
    uint32_t attempt;           /* tells reruns of one experiment apart */
    bit_set exact; /* kernels whose float atomics do not round; it is compared with a baseline like it */
    bool keeps_stores_in_place; /* as a fence before each atomic would */
    bool takes_memory_digests;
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
    LIST(run_site) sites; /* in the order first met */
    bit_set watched;      /* by the race detector */
    race_list races;
    string_list gaps;
    /* These two are of the runs that count as a sweep's do: those that some machine could make. */
    outcome farthest;
    bool has_left_bound;
    uint32_t runs;
    bool is_noisy; /* two runs of one schedule may differ */
} observations;

/* What it returns grows with each experiment. */
const observations *experiments_begin(const sweep_options *chosen, const probe_result *probed);

/* An experiment is run once, and remembered. */
outcome experiment_run(const experiment *wanted);

/* Runs several side by side, for experiment_run to remember. */
void experiments_run_ahead(const experiment *wanted, size_t count);

/* The kernels that can be made exact. The first call measures their sums, and finds none if those will not stay
 * within a scale. */
const bit_set *experiments_float_kernels(void);

/* The kernels that, given the same arguments and memory, leave other memory in one of that many held runs. */
bit_set experiments_unsteady_kernels(const bit_set *exact, uint32_t runs);

/* The token of a sweep's run, able to finish if the sweep's could. */
riffle_token experiment_token(riffle_config config, uint32_t index);

/* The worse verdict and the larger error. */
outcome outcome_farthest(outcome a, outcome b);

#endif

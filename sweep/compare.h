/* Compares runs with a reference run, value by value, reading their outputs as streams. */
#ifndef RIFFLE_SWEEP_COMPARE_H
#define RIFFLE_SWEEP_COMPARE_H

#include "sweep/run.h"
#include "sweep/text.h"

/* The first four rank from mildest to worst. */
typedef enum {
    VERDICT_REPRODUCIBLE,
    VERDICT_DRIFTS,
    VERDICT_DIVERGES,
    VERDICT_FAILS,
    VERDICT_UNTESTED
} verdict;

const char *verdict_name(verdict verdict);

typedef struct {
    uint64_t *words;
    size_t count;
} bit_set;

typedef struct {
    const run_output *output;
    value_type type; /* guessed where none was stated */
    uint64_t values, words, lines_left_out;
    bit_set differing; /* in any run since the last comparison_take_differing */
    bit_set real;      /* the numbers of a text that are floating-point in some run */
} compared_output;

typedef struct {
    const run *reference;
    const line_filter *filter;
    compared_output *outputs; /* one for each of the reference's */
} comparison;

typedef struct {
    verdict verdict;
    double max_rel_error, max_abs_error; /* infinite where a number meets an infinity or a NaN */
    char *example;                       /* the first divergence, or else the largest drift; NULL for neither */
    riffle_digest digest;                /* equal for runs with equal results */
} difference;

comparison comparison_open(const run *reference, const line_filter *filter);
void comparison_close(comparison *comparison);

/* Notes which numbers this run prints as floating-point. Call it for every run before comparing any. */
void comparison_learn(comparison *comparison, const run *other);

/* The caller frees the example. */
difference comparison_compare(comparison *comparison, const run *other);

uint64_t comparison_take_differing(comparison *comparison);

#endif

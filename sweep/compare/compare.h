/* Compares runs with a reference run, value by value, reading their outputs as streams. */
#ifndef RIFFLE_COMPARE_COMPARE_H
#define RIFFLE_COMPARE_COMPARE_H

#include "sweep/compare/reference.h"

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
    verdict verdict;
    double max_rel_error, max_abs_error; /* infinite where a number meets an infinity or a NaN */
    bool exceeds_tolerance;              /* in some value, both the relative one and the absolute one */
    bool is_near_zero;                   /* the value with the largest relative error is */
    char *example;                       /* the first divergence, or else the largest drift; NULL for neither */
    char *first, *first_line;            /* the first value that differs, and in a text, the reference's line */
    riffle_digest digest;                /* equal for runs with equal results */
} difference;

difference comparison_compare(reference *against, const run *other);
void difference_free(difference *result);

uint64_t comparison_take_differing(reference *against);

#endif

#ifndef RIFFLE_MODEL_VERDICT_H
#define RIFFLE_MODEL_VERDICT_H

/* The first four rank from mildest to worst. */
typedef enum {
    VERDICT_REPRODUCIBLE,
    VERDICT_DRIFTS,
    VERDICT_DIVERGES,
    VERDICT_FAILS,
    VERDICT_UNTESTED
} verdict;

static inline const char *verdict_name(verdict verdict)
{
    static const char *const names[] = {"reproducible", "drifts", "diverges", "fails", "untested"};
    return names[verdict];
}

#endif

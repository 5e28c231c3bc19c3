/* Why a tracked sum is likely to have left its bound. */
#ifndef RIFFLE_JUDGE_BOUND_REASONS_H
#define RIFFLE_JUDGE_BOUND_REASONS_H

#include "accumulators/packed.h"
#include "sweep/model/value_type.h"

typedef struct {
    const riffle_packed *exact; /* one check, */
    const uint8_t *values;      /* and the program's value for each of its slots */
    value_type type;
    uint64_t slot; /* one that is outside its bound */
    double spread; /* how far apart that slot's errors lie, over all runs */
} broken_sum;

/* A sentence, which the caller frees. */
char *bound_reason(const broken_sum *broken);

#endif

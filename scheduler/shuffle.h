/* Fisher–Yates and Sattolo, as steps that can run one after another or all at once.
 *
 * The sequential algorithm starts from 0 … n-1 and, for step = n-1 down to 1, swaps item `step` with item
 * target(step). Targets are stateless draws, so the parallel form links the steps that share a target and lets
 * each item trace where its final value came from. Both forms give the same permutation. */
#ifndef RIFFLE_SCHEDULER_SHUFFLE_H
#define RIFFLE_SCHEDULER_SHUFFLE_H

#include "scheduler/philox.h"

typedef enum {
    RIFFLE_POLICY_IDENTITY,
    RIFFLE_POLICY_FISHER_YATES, /* uniform over all n! orders */
    RIFFLE_POLICY_SATTOLO,      /* uniform over the (n-1)! single cycles: no index stays in place */
    RIFFLE_POLICY_REVERSE
} riffle_policy;

/* Names one permutation of any size. */
typedef struct {
    uint64_t seed;
    uint64_t stream;
    riffle_policy policy;
} riffle_shuffle;

RIFFLE_INLINE int32_t riffle_policy_is_random(riffle_policy policy)
{
    return policy == RIFFLE_POLICY_FISHER_YATES || policy == RIFFLE_POLICY_SATTOLO;
}

RIFFLE_INLINE uint32_t riffle_shuffle_target(riffle_shuffle shuffle, uint32_t step)
{
    if (step == 0)
        return 0;
    uint32_t choices = shuffle.policy == RIFFLE_POLICY_SATTOLO ? step : step + 1;
    return riffle_draw_below(shuffle.seed, shuffle.stream, step, choices);
}

/* The final value of item `step`. head[p] starts a list, continued in next[] and ended by 0, of the steps that
 * target p, in any order. The value at p is whatever the latest earlier swap (the lowest higher step) left. */
RIFFLE_INLINE uint32_t riffle_shuffle_trace(const uint32_t *head, const uint32_t *next, uint32_t step,
                                            uint32_t target)
{
    for (;;) {
        uint32_t latest = UINT32_MAX;
        for (uint32_t other = head[target]; other != 0; other = next[other])
            if (other > step && other < latest)
                latest = other;
        if (latest == UINT32_MAX)
            return target;
        step = target = latest;
    }
}

/* The sequential algorithm, for any policy and any n from 0 up. */
static inline void riffle_shuffle_fill(uint32_t *items, riffle_shuffle shuffle, uint32_t n)
{
    for (uint32_t i = 0; i < n; i++)
        items[i] = shuffle.policy == RIFFLE_POLICY_REVERSE ? n - 1 - i : i;
    if (!riffle_policy_is_random(shuffle.policy))
        return;
    for (uint32_t left = n; left > 1; left--) {
        uint32_t step = left - 1, target = riffle_shuffle_target(shuffle, step), held = items[step];
        items[step] = items[target];
        items[target] = held;
    }
}

#endif

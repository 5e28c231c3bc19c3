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

/* Each has an entry for every item. `head` and `latest` start as zeros. */
typedef struct {
    uint32_t *head, *next; /* head[p] starts a list, ended by 0, of the steps that target p, in any order */
    uint32_t *latest;      /* the lowest of those steps but p itself, inverted */
} riffle_shuffle_links;

/* Enters a step other than 0. On the GPU, any number of threads may do so at once. */
RIFFLE_INLINE void riffle_shuffle_link(riffle_shuffle_links links, uint32_t step, uint32_t target)
{
#ifdef __CUDA_ARCH__
    uint32_t before = links.next[step] = atomicExch(&links.head[target], step);
#else
    uint32_t before = links.next[step] = links.head[target];
    links.head[target] = step;
#endif
    if (step == target || (target < before && before < step))
        return;
#ifdef __CUDA_ARCH__
    atomicMax(&links.latest[target], ~step);
#else
    links.latest[target] = links.latest[target] > ~step ? links.latest[target] : ~step;
#endif
}

/* The final value of item `step`. The value at a place is whatever the latest earlier swap, which is the lowest
 * higher step, left there. */
RIFFLE_INLINE uint32_t riffle_shuffle_trace(riffle_shuffle_links links, uint32_t step, uint32_t target)
{
    /* Neighbouring threads read this one together. */
    uint32_t after_own = step ? links.next[step] : 0, source = UINT32_MAX;
    for (uint32_t other = links.head[target]; other != 0; other = other == step ? after_own : links.next[other])
        if (other > step && other < source)
            source = other;
    if (source == UINT32_MAX)
        return target;
    for (uint32_t inverted; (inverted = links.latest[source]) != 0;)
        source = ~inverted;
    return source;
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

/* A permutation of any size that is read one index at a time, from tables made once a run.
 *
 * There is one shuffled table for each power of two, all in one array. Walking the cycles of the next larger
 * table until an index falls below n turns a uniform permutation into a uniform one of n, and a single cycle
 * into a single cycle. Keyed rotations on both sides vary it from site to site without writing to a table,
 * which a running kernel may be reading. */
#ifndef RIFFLE_SCHEDULER_ORDER_H
#define RIFFLE_SCHEDULER_ORDER_H

#include "scheduler/shuffle.h"

/* Level k fills entries 2^k … 2^(k+1)-1. The top level keeps the array at 8 MiB; larger orders tile it. */
#define RIFFLE_TOP_LEVEL 20U
#define RIFFLE_LARGEST_TABLE (UINT32_C(1) << RIFFLE_TOP_LEVEL)
#define RIFFLE_TABLES_ENTRIES (RIFFLE_LARGEST_TABLE << 1)

/* On the GPU, a table of each size up to this follows that array, with its cycles already walked. */
#define RIFFLE_LONGEST_WALKED 2048U

RIFFLE_INLINE uint32_t riffle_walked_table(uint32_t n)
{
    return RIFFLE_TABLES_ENTRIES + n * (n - 1) / 2;
}

typedef struct {
    const uint32_t *table;
    uint64_t n;
    uint64_t rotate_before, rotate_after;
    riffle_policy policy;
} riffle_order;

RIFFLE_INLINE uint32_t riffle_floor_log2(uint32_t nonzero)
{
#ifdef __CUDA_ARCH__
    return 31U - (uint32_t)__clz((int32_t)nonzero);
#else
    return 31U - (uint32_t)__builtin_clz(nonzero);
#endif
}

RIFFLE_INLINE uint32_t riffle_tables_level(uint64_t n)
{
    if (n > RIFFLE_LARGEST_TABLE)
        return RIFFLE_TOP_LEVEL;
    return n < 2 ? 0 : riffle_floor_log2((uint32_t)n - 1) + 1;
}

/* Streams 0 … RIFFLE_TOP_LEVEL belong to the tables; every other stream is named by riffle_mix. */
RIFFLE_INLINE riffle_shuffle riffle_tables_shuffle(riffle_policy policy, uint64_t seed, uint32_t level)
{
    riffle_shuffle shuffle = {seed, level, policy};
    return shuffle;
}

/* `tables` must hold riffle_tables_level(n), shuffled under `policy`, unless the policy is not random. */
RIFFLE_INLINE riffle_order riffle_order_make(const uint32_t *tables, riffle_policy policy, uint64_t key,
                                             uint64_t n)
{
    riffle_order order = {tables, n, 0, 0, n < 2 ? RIFFLE_POLICY_IDENTITY : policy};
    if (riffle_policy_is_random(order.policy)) {
        uint64_t span = n > UINT32_MAX ? UINT32_MAX : n;
        order.table += UINT32_C(1) << riffle_tables_level(n);
        order.rotate_before = (key & UINT32_MAX) * span >> 32;
        /* Undoing the first rotation conjugates the permutation, which keeps it one cycle. */
        order.rotate_after =
            policy == RIFFLE_POLICY_SATTOLO ? n - order.rotate_before : (key >> 32) * span >> 32;
    }
    return order;
}

RIFFLE_INLINE uint64_t riffle_rotate(uint64_t index, uint64_t by, uint64_t n)
{
    return index >= n - by ? index - (n - by) : index + by;
}

/* Past the top table: shuffle within a tile, and move to a tile chosen by the new place. Under Sattolo the move
 * is always to the next tile, so that no index stays in place. */
RIFFLE_INLINE uint64_t riffle_order_walk_tiles(const riffle_order *order, uint64_t index)
{
    uint64_t tiles = ((order->n - 1) >> RIFFLE_TOP_LEVEL) + 1;
    uint32_t span = tiles > RIFFLE_LARGEST_TABLE ? RIFFLE_LARGEST_TABLE : (uint32_t)tiles;
    do {
        uint32_t place = order->table[index & (RIFFLE_LARGEST_TABLE - 1)];
        uint32_t hop = order->policy == RIFFLE_POLICY_SATTOLO ? 1 : place % span;
        index = riffle_rotate(index >> RIFFLE_TOP_LEVEL, hop, tiles) << RIFFLE_TOP_LEVEL | place;
    } while (index >= order->n);
    return index;
}

/* For a sum below 2n: subtracting n wraps round unless it is due. */
RIFFLE_INLINE uint32_t riffle_reduce_once(uint32_t sum, uint32_t n)
{
    return sum - n < sum ? sum - n : sum;
}

/* Within one table. This is the inner loop of a marked kernel, so it keeps to 32 bits. */
RIFFLE_INLINE uint32_t riffle_order_walk(const riffle_order *order, uint32_t position)
{
    uint32_t n = (uint32_t)order->n, index = riffle_reduce_once(position + (uint32_t)order->rotate_before, n);
    do {
#ifdef __CUDA_ARCH__
        index = __ldg(&order->table[index]);
#else
        index = order->table[index];
#endif
    } while (index >= n);
    return riffle_reduce_once(index + (uint32_t)order->rotate_after, n);
}

/* The index that comes at `position`, for position < n. */
RIFFLE_INLINE uint64_t riffle_order_at(const riffle_order *order, uint64_t position)
{
    if (riffle_policy_is_random(order->policy) && order->n <= RIFFLE_LARGEST_TABLE)
        return riffle_order_walk(order, (uint32_t)position);
    if (!riffle_policy_is_random(order->policy))
        return order->policy == RIFFLE_POLICY_REVERSE ? order->n - 1 - position : position;
    uint64_t index = riffle_order_walk_tiles(order, riffle_rotate(position, order->rotate_before, order->n));
    return riffle_rotate(index, order->rotate_after, order->n);
}

#endif

#include "scheduler/ladder.h"

#include <pthread.h>
#include <stdatomic.h>

static uint32_t tables[RIFFLE_LADDER_ENTRIES];
static _Atomic uint32_t filled_levels;
static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;
static riffle_policy ladder_policy;
static uint64_t ladder_seed;

void riffle_ladder_reset(riffle_policy policy, uint64_t seed)
{
    ladder_policy = policy;
    ladder_seed = seed;
    filled_levels = 0;
}

riffle_order riffle_ladder_order(uint64_t key, uint64_t n)
{
    uint32_t level = riffle_ladder_level(n), size = UINT32_C(1) << level;
    if (riffle_policy_is_random(ladder_policy) && !(filled_levels & size)) {
        pthread_mutex_lock(&filling);
        if (!(filled_levels & size))
            riffle_shuffle_fill(tables + size, riffle_ladder_shuffle(ladder_policy, ladder_seed, level), size);
        filled_levels |= size;
        pthread_mutex_unlock(&filling);
    }
    return riffle_order_make(tables, ladder_policy, key, n);
}

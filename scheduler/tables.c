#include "scheduler/tables.h"

#include <pthread.h>

static uint32_t tables[RIFFLE_TABLES_ENTRIES];
static _Atomic uint32_t filled_levels;
static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;
static riffle_policy tables_policy;
static uint64_t tables_seed;

void riffle_tables_reset(riffle_policy policy, uint64_t seed)
{
    tables_policy = policy;
    tables_seed = seed;
    filled_levels = 0;
}

riffle_order riffle_tables_order(uint64_t key, uint64_t n)
{
    uint32_t level = riffle_tables_level(n), size = UINT32_C(1) << level;
    if (riffle_policy_is_random(tables_policy) && !(filled_levels & size)) {
        pthread_mutex_lock(&filling);
        if (!(filled_levels & size))
            riffle_shuffle_fill(tables + size, riffle_tables_shuffle(tables_policy, tables_seed, level), size);
        filled_levels |= size;
        pthread_mutex_unlock(&filling);
    }
    return riffle_order_make(tables, tables_policy, key, n);
}

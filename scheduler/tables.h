/* The host's permutation tables. Each is shuffled on first use, so short loops never pay for large ones. */
#ifndef RIFFLE_SCHEDULER_TABLES_H
#define RIFFLE_SCHEDULER_TABLES_H

#include "scheduler/order.h"

/* Forgets every table. No order taken earlier may still be in use. */
void riffle_tables_reset(riffle_policy policy, uint64_t seed);

/* The order that the GPU gives for the same policy, seed, key and n. Safe from any number of threads. */
riffle_order riffle_tables_order(uint64_t key, uint64_t n);

#endif

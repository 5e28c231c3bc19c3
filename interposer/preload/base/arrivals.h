/* Logs the order in which things arrive, from any number of threads and without blocking. */
#ifndef RIFFLE_BASE_ARRIVALS_H
#define RIFFLE_BASE_ARRIVALS_H

#include "interposer/abi/record_format.h"

typedef struct riffle_arrivals riffle_arrivals;

/* Keeps the first RIFFLE_LONGEST_ORDER arrivals. The other two calls accept NULL, and then do nothing. */
riffle_arrivals *riffle_arrivals_open(void);
void riffle_arrivals_add(riffle_arrivals *trace, uint64_t key);

/* Records each arrival as the rank of its key, which makes an order of 0 … n-1, and frees the trace. */
void riffle_arrivals_close(riffle_arrivals *trace, riffle_order_kind kind, const char *site);

#endif

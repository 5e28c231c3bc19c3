/* Logs the order in which things arrive, from any number of threads and without blocking. */
#ifndef RIFFLE_BASE_TRACE_H
#define RIFFLE_BASE_TRACE_H

#include "interposer/abi/record_format.h"

typedef struct riffle_trace riffle_trace;

/* Keeps the first RIFFLE_LONGEST_ORDER arrivals. The other two calls accept NULL, and then do nothing. */
riffle_trace *riffle_trace_open(void);
void riffle_trace_add(riffle_trace *trace, uint64_t key);

/* Records each arrival as the rank of its key, which makes an order of 0 … n-1, and frees the trace. */
void riffle_trace_close(riffle_trace *trace, riffle_order_kind kind, const char *site);

#endif

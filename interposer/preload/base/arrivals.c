#include "interposer/preload/base/record.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    uint64_t key; /* first, so that arrivals sort as ids do */
    uint32_t place;
} arrival;

struct riffle_arrivals {
    _Atomic uint64_t count;
    arrival arrivals[RIFFLE_LONGEST_ORDER];
    uint32_t order[RIFFLE_LONGEST_ORDER];
};

riffle_arrivals *riffle_arrivals_open(void)
{
    riffle_arrivals *trace = riffle_record_need(malloc(sizeof *trace));
    atomic_init(&trace->count, 0);
    return trace;
}

void riffle_arrivals_add(riffle_arrivals *trace, uint64_t key)
{
    uint64_t place = trace ? trace->count++ : RIFFLE_LONGEST_ORDER;
    if (place < RIFFLE_LONGEST_ORDER)
        trace->arrivals[place] = (arrival){key, (uint32_t)place};
}

void riffle_arrivals_close(riffle_arrivals *trace, riffle_order_kind kind, const char *site)
{
    if (!trace)
        return;
    uint32_t n = trace->count < RIFFLE_LONGEST_ORDER ? (uint32_t)trace->count : RIFFLE_LONGEST_ORDER;
    qsort(trace->arrivals, n, sizeof(arrival), riffle_compare_site_ids);
    for (uint32_t rank = 0; rank < n; rank++)
        trace->order[trace->arrivals[rank].place] = rank;
    if (n > 1)
        riffle_record_write(RIFFLE_CHUNK_ORDER, kind, site, trace->order, n * sizeof *trace->order);
    free(trace);
}

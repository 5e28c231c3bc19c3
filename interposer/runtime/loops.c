#include "interposer/runtime/loops.h"

#include "interposer/runtime/record.h"
#include "interposer/runtime/run.h"
#include "interposer/runtime/trace.h"
#include "scheduler/ladder.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic uint64_t longest;

static riffle_order order_of(uint64_t trips, uint32_t line)
{
    const riffle_token *token = riffle_run_token();
    if (token->config != RIFFLE_CONFIG_LOOP)
        return riffle_order_make(NULL, RIFFLE_POLICY_IDENTITY, 0, trips);
    return riffle_ladder_order(riffle_loop_key(token->seed, trips, line), trips);
}

void riffle_loops_note(uint64_t summary)
{
    for (uint64_t known = longest; known < summary;)
        if (atomic_compare_exchange_weak(&longest, &known, summary))
            riffle_record_saw(RIFFLE_SAW_LOOP);
}

riffle_order riffle_loops_order(uint64_t trips, uint32_t line)
{
    riffle_order order = order_of(trips, line);
    riffle_loops_note(riffle_loop_summary(trips, line));
    return order;
}

void riffle_loops_record(void)
{
    uint64_t summary = atomic_exchange(&longest, 0), trips = summary >> RIFFLE_LOOP_LINE_BITS;
    if (trips == 0 || riffle_run_token()->config != RIFFLE_CONFIG_LOOP)
        return;
    riffle_order order = order_of(trips, (uint32_t)summary);
    riffle_trace *trace = riffle_trace_open();
    for (uint64_t position = 0; position < trips && position < RIFFLE_LONGEST_ORDER; position++)
        riffle_trace_add(trace, riffle_order_at(&order, position));
    char site[64];
    snprintf(site, sizeof site, "the longest marked loop, at line %" PRIu32, (uint32_t)summary);
    riffle_trace_close(trace, RIFFLE_ORDER_LOOP, site);
}

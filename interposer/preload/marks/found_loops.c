/* The runtime's side of the loops that `riffle cc --loops` has rewritten, which then count as marked ones. */
#include "interposer/abi/found_loops.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/gpu/gpu.h"
#include "interposer/preload/marks/loops.h"

_Static_assert(sizeof(riffle_order) <= sizeof((riffle_found_loop){0}.order),
               "a rewritten loop has no room for its order");

static void plan(riffle_found_loop *loop, const char *file, const char *function)
{
    riffle_order order = riffle_loops_order(loop->trips, loop->line, file, function);
    memcpy(loop->order, &order, sizeof order);
    loop->stage = order.policy == RIFFLE_POLICY_IDENTITY ? RIFFLE_FOUND_HELD : RIFFLE_FOUND_PERMUTED;
}

static riffle_found_word index_at(const riffle_found_word *words, riffle_found_word position)
{
    riffle_order order;
    memcpy(&order, words, sizeof order);
    return riffle_order_at(&order, position);
}

RIFFLE_EXPORT const riffle_found_runtime riffle_found_runtime_1 = {plan, index_at, riffle_loops_end,
                                                                   riffle_gpu_prepare_if_present};

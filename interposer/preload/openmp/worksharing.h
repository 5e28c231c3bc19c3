/* Loops and sections that the runtime deals out, in chunks of iterations 0 … trips-1. Called in the core.
 *
 * What OpenMP fixes stays fixed: a static loop keeps its assignment, and monotonic, guided and ordered loops
 * keep their order. The chunks of any other dynamic loop are shuffled, except that the final one comes last,
 * because compilers take a thread's last chunk for the one that sets lastprivate variables. */
#ifndef RIFFLE_OPENMP_WORKSHARING_H
#define RIFFLE_OPENMP_WORKSHARING_H

#include "interposer/preload/openmp/team.h"
#include "scheduler/order.h"

typedef struct {
    uint64_t first, step, trips; /* the program's index is first + step * iteration, modulo 2^64 */
    riffle_loop_schedule schedule;
    bool is_ordered;
    size_t scratch_size; /* zeroed memory that the members share */
} riffle_loop_plan;

struct riffle_worksharing {
    riffle_worksharing *next;
    riffle_loop_plan plan;
    uint64_t chunk_count, chunks_dealt, iterations_dealt;
    riffle_order early_chunks; /* all but the final one */
    riffle_arrivals *trace;
    _Atomic uint32_t ordered_turn;
    uint32_t members_done;
    max_align_t scratch[];
};

/* Joins the team's next construct, and does no more. The member leaves it with riffle_worksharing_leave. */
riffle_worksharing *riffle_worksharing_join(riffle_member *self, const riffle_loop_plan *plan);
void riffle_worksharing_leave(riffle_member *self, riffle_worksharing *work);

/* Joins a loop, as the one that the calls below deal from. Returns its scratch memory. */
void *riffle_worksharing_begin(riffle_member *self, const riffle_loop_plan *plan);

/* The next chunk, as the program's first index and the one past its last. False when none is left. */
bool riffle_worksharing_next(riffle_member *self, uint64_t *first, uint64_t *end);

/* Waits until all earlier chunks of an ordered loop are done. */
void riffle_worksharing_await_turn(riffle_member *self);

void riffle_worksharing_end(riffle_member *self);

/* Frees the constructs that cancellation kept some member from finishing. */
void riffle_worksharing_free_all(riffle_team *team);

#endif

/* Loops and sections that the runtime deals out, in chunks of iterations 0 … trips-1. Called in the core.
 *
 * What OpenMP fixes stays fixed: a static loop keeps its assignment, and monotonic, guided and ordered loops
 * keep their order. The chunks of any other dynamic loop are shuffled, except that the final one comes last,
 * because compilers take a thread's last chunk for the one that sets lastprivate variables. */
#ifndef RIFFLE_OPENMP_WORKSHARING_H
#define RIFFLE_OPENMP_WORKSHARING_H

#include "interposer/preload/openmp/team.h"
#include "scheduler/order.h"

struct riffle_loop_plan {
    uint64_t first, step, trips; /* the program's index is first + step * iteration, modulo 2^64 */
    riffle_loop_schedule schedule;
    uint64_t vector_length; /* under the simd modifier, a chunk has whole vectors; else 0 */
    bool is_ordered;
    size_t scratch_size; /* zeroed memory that the members share */
    const void *call;    /* the program's code that starts it, or NULL */
};

/* Tells the run's record whether the loop has more than one chunk. */
void riffle_worksharing_note(const riffle_member *self, const riffle_loop_plan *plan);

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

/* The trips from `from` up or down to before `to`. The direction is given, since an unsigned step upward may
 * look negative. */
uint64_t riffle_worksharing_unsigned_trips(bool is_upward, uint64_t from, uint64_t to, uint64_t step);

/* Joins a loop, as the one that the calls below deal from. Returns its scratch memory. */
void *riffle_worksharing_begin(riffle_member *self, const riffle_loop_plan *plan);

/* The next chunk, as the program's first index and the one past its last. False when none is left. */
bool riffle_worksharing_next(riffle_member *self, uint64_t *first, uint64_t *end);

/* Waits until all earlier chunks of an ordered loop are done. */
void riffle_worksharing_await_turn(riffle_member *self);

void riffle_worksharing_end(riffle_member *self);

/* Doacross loops, whose iterations wait for named earlier ones: `ordered(n)` with `depend(sink)`. */
typedef struct {
    int64_t first, step;
    uint64_t count;
} riffle_doacross_dimension;

void riffle_doacross_begin(riffle_member *self, const riffle_doacross_dimension *dimensions, uint32_t rank);
uint32_t riffle_doacross_rank(const riffle_member *self);

/* These two enter the core themselves. An iteration outside the loop is no dependence. */
void riffle_doacross_post(const int64_t *iteration);
void riffle_doacross_wait(const int64_t *iteration);

/* Does nothing outside such a loop. */
void riffle_doacross_end(riffle_member *self);

#endif

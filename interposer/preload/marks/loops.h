/* Orders for RIFFLE_FOR on the host, and the record of the run's longest marked loop on host or GPU. */
#ifndef RIFFLE_MARKS_LOOPS_H
#define RIFFLE_MARKS_LOOPS_H

#include "interposer/abi/found_loops.h"
#include "interposer/abi/runtime.h"

riffle_order riffle_loops_order(uint64_t trips, uint32_t line, const char *file, const char *function);

/* The same for a loop that `riffle cc --loops` has found and rewritten. */
void riffle_loops_plan_found(riffle_found_loop *loop, const char *file, const char *function);
riffle_found_word riffle_loops_index_of_found(const riffle_found_word *words, riffle_found_word position);

/* Set once a loop has changed the rounding direction, which its end must put back. */
extern uint32_t riffle_loops_want_ends;
void riffle_loops_end(void);

/* Takes a riffle_loop_summary. */
void riffle_loops_note(uint64_t summary);

/* Records the order of the longest loop noted since the last call. */
void riffle_loops_record(void);

#endif

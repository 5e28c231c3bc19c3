/* The runtime behind riffle.h's macros. */
#ifndef RIFFLE_MARKS_MARKS_H
#define RIFFLE_MARKS_MARKS_H

#include "interposer/abi/found_loops.h"
#include "interposer/abi/launch_flags.h"
#include "interposer/abi/runtime.h"

/* loops.c */

riffle_order riffle_loops_order(uint64_t trips, uint32_t line, const char *file, const char *function);

/* The same for a loop that `riffle cc --loops` has found and rewritten. */
void riffle_loops_plan_found(riffle_found_loop *loop, const char *file, const char *function);
riffle_found_word riffle_loops_index_of_found(const riffle_found_word *words, riffle_found_word position);

/* For Fortran's riffle_order. */
void riffle_loops_fill_order(int32_t *items, int64_t count);

/* Set once a loop has changed the rounding direction, which its end must put back. */
extern uint32_t riffle_loops_want_ends;
void riffle_loops_end(void);

/* Takes a riffle_loop_summary. */
void riffle_loops_note(uint64_t summary);

/* Records the order of the longest loop noted since the last call. */
void riffle_loops_record(void);

/* sums_in_order.c */

void riffle_sums_note_in_order(const char *sentence, uint32_t is_undecided);

/* sums.c and checks.c */

void riffle_sums_begin(riffle_acc *acc, const char *name, int64_t slots, const char *file, uint32_t line);
void riffle_sums_add(struct riffle_sums *sums, uint64_t id, int64_t slot, uint64_t bits, uint32_t is_float);
void riffle_sums_check(const riffle_acc *acc, const void *values, uint32_t type, const char *file,
                       uint32_t line);
void riffle_sums_record_result(const char *name, const void *values, uint32_t type, int64_t count,
                               const char *file, uint32_t line);

/* Reports a sum that was begun in this epoch or a later one, and is still open. */
void riffle_sums_report_unchecked(uint64_t since_epoch);

/* launch.c */

/* May change the launch's shape. */
void riffle_launch_begin(riffle_launch *launch, const riffle_gpu_backend *backend);
void riffle_launch_end(const riffle_launch *launch, const riffle_gpu_backend *backend);

/* geometry.c. Chooses another shape for a launch, within what it declares and what the hardware allows. */

enum { RIFFLE_ACCEPTS_OTHER_SHAPES = RIFFLE_ANY_GRID | RIFFLE_ANY_BLOCK | RIFFLE_POW2_BLOCK };

uint64_t riffle_geometry_volume(const uint32_t size[3]);

/* Only dimensions that the launch uses change. Returns `given` where nothing else fits. */
riffle_shape riffle_geometry_vary(const riffle_shape *given, uint32_t accepts,
                                  const riffle_launch_limits *limits, uint64_t key);

#endif

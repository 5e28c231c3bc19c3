/* riffle.h: marks the loops, indices, launches, sums and results that riffle may vary and must compare.
 *
 * One header for C, C++ and CUDA. A marked program needs no library: run alone, every macro does what the plain
 * code does, and under `riffle run` or `riffle replay` it finds the runtime that riffle has loaded into it.
 * With -DRIFFLE_DISABLE every macro is the plain code. docs/macros.md is the reference. */
#ifndef RIFFLE_H
#define RIFFLE_H

#include "accumulators/sum.h"
#include "interposer/abi/launch_flags.h"

#define RIFFLE_FOR(index, begin, end) RIFFLE_FOR_STEP(index, begin, end, 1)
#define RIFFLE_LAUNCH(kernel, grid, block, shared, stream, ...) \
    RIFFLE_LAUNCH_WITH(0, kernel, grid, block, shared, stream, __VA_ARGS__)

#ifdef RIFFLE_DISABLE

typedef int riffle_acc;

#define RIFFLE_ACC(name, slots) ((void)(name), (void)(slots), 0)
#define RIFFLE_TERM(acc, slot, term) ((void)(acc), (void)(slot), (term))
#define RIFFLE_TOTAL(acc, slot, total) ((void)(acc), (void)(slot), (total))
#define RIFFLE_END(acc) ((void)(acc))
#define RIFFLE_CHECK(acc, values) ((void)(acc), (void)(values))
#define RIFFLE_RESULT(name, values, count) ((void)(name), (void)(values), (void)(count))
#define RIFFLE_TRIALS for (int riffle_trial = 0; riffle_trial < 1; riffle_trial++)
#define RIFFLE_FOR_STEP(index, begin, end, step)      \
    for (__typeof__((begin) + (end)) index = (begin); \
         (step) > 0 ? index < (__typeof__(index))(end) : index > (__typeof__(index))(end); index += (step))
#define RIFFLE_BLOCK_IDX blockIdx
#define RIFFLE_THREAD_IDX threadIdx
#define RIFFLE_LAUNCH_WITH(accepts, kernel, grid, block, shared, stream, ...) \
    kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)

#else

#include "interposer/abi/typed_sums.h"

#ifdef __CUDACC__
#include "interposer/include/launch.cuh"
#include "interposer/include/loops.cuh"
#include "interposer/include/terms.cuh"
#endif

#include "interposer/include/typed.h"

/* One exact sum for each of `slots` values. Pass it to a kernel by value. RIFFLE_CHECK or RIFFLE_END ends it.
 */
#define RIFFLE_ACC(name, slots) riffle_acc_begin((name), (int64_t)(slots), __FILE__, __LINE__)

/* Evaluates a real or complex term once, adds it to the slot's exact sum, and yields it. */
#define RIFFLE_TERM(acc, slot, term) RIFFLE_TRACK((acc), (int64_t)(slot), (term))

/* Records the program's own finished sum for one slot, before it is scaled or stored, and yields it. */
#define RIFFLE_TOTAL(acc, slot, total) RIFFLE_TRACK_TOTAL((acc), (int64_t)(slot), (total))

/* Ends an accumulator whose sums were given by RIFFLE_TOTAL. */
#define RIFFLE_END(acc) riffle_acc_end((acc), __FILE__, __LINE__)

/* Records the program's own sums (on host or device, one a slot) and ends the accumulator. */
#define RIFFLE_CHECK(acc, values) riffle_acc_check((acc), (values), RIFFLE_TYPE_OF(values), __FILE__, __LINE__)

/* Records floating-point values or integers, on host or device, as a result that has no reference. */
#define RIFFLE_RESULT(name, values, count) \
    riffle_result_add((name), (values), RIFFLE_TYPE_OF(values), (int64_t)(count), __FILE__, __LINE__)

/* Runs its body once for each of many schedules in one process, and just once outside a sweep. */
#define RIFFLE_TRIALS                                                                                    \
    for (riffle_trials riffle_trial __attribute__((cleanup(riffle_trials_end))) = riffle_trials_begin(); \
         riffle_trials_next(&riffle_trial);)

/* Declares `index` and visits begin, begin + step, … short of end, each once, in a permuted order. The bounds
 * are evaluated once. Equal trip counts get equal orders, so the body may hold a barrier. */
#define RIFFLE_FOR_STEP(index, begin, end, step)                                                           \
    RIFFLE_WITH_ROOM(riffle_room_##index)                                                                  \
    for (riffle_loop riffle_loop_##index = riffle_loop_begin(                                              \
             (uint64_t)(__typeof__((begin) + (end)))(begin), (uint64_t)(__typeof__((begin) + (end)))(end), \
             (int64_t)(step), (__typeof__((begin) + (end)))-1 < 1, __LINE__, __FILE__, __func__);          \
         RIFFLE_LOOP_GOES_ON(&riffle_loop_##index, riffle_room_##index);)                                  \
        for (__typeof__((begin) + (end)) index = 0;                                                        \
             riffle_loop_##index.at < riffle_loop_##index.length &&                                        \
             (index = (__typeof__(index))riffle_loop_index(&riffle_loop_##index), (void)index, 1);         \
             riffle_loop_##index.at++)

/* In place of blockIdx and threadIdx. A kernel must not mix either with its raw counterpart. */
#define RIFFLE_BLOCK_IDX riffle_block_index()
#define RIFFLE_THREAD_IDX riffle_thread_index()

/* A launch that declares which other geometries the kernel accepts. */
#define RIFFLE_LAUNCH_WITH(accepts, kernel, grid, block, shared, stream, ...)                                  \
    do {                                                                                                       \
        riffle_launch_scope riffle_scope(RIFFLE_KERNEL_ADDRESS(kernel), #kernel, __FILE__, __LINE__,           \
                                         (accepts), (grid), (block), (shared), (stream));                      \
        kernel<<<riffle_scope.blocks(), riffle_scope.threads(), riffle_scope.bytes(), riffle_scope.queue()>>>( \
            __VA_ARGS__);                                                                                      \
    } while (0)

#endif
#endif

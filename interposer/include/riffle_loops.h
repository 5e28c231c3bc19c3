/* What `riffle cc --loops` puts into the loops that it has found reorderable, and `--races` into those under
 * `omp simd`. Not for use by hand.
 *
 * The loop's own header keeps stepping through the indices in order, and each is swapped for a permuted one
 * while the body runs. This comes before the user's first line, so for C and C++ it includes nothing that a
 * feature macro could change. Programs keep these layouts compiled in: a change needs a new table name, with
 * the old table kept beside it. */
#if !defined(RIFFLE_LOOPS_H) && !defined(__ASSEMBLER__)
#define RIFFLE_LOOPS_H
#pragma GCC system_header

/* RIFFLE_FOUND_AHEAD and RIFFLE_FOUND_INDEX would set these off, and break a build with -Werror. */
#ifdef RIFFLE_FOUND_PARALLEL
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wmisleading-indentation"
#endif

/* A loop that asks to be vectorised no longer can be. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#include "interposer/abi/found_loops.h"

#ifdef __CUDACC__
/* With RIFFLE_DISABLE, riffle.h makes that name an int. */
#ifdef RIFFLE_DISABLE
#define riffle_acc riffle_found_acc
#endif
#include "interposer/include/launch.cuh"
#include "interposer/include/loops.cuh"
#undef riffle_acc
#define RIFFLE_FOUND_INLINE static __host__ __device__ __forceinline__
#elif defined(__cplusplus)
#define RIFFLE_FOUND_INLINE inline __attribute__((always_inline))
#else
#define RIFFLE_FOUND_INLINE extern __inline__ __attribute__((gnu_inline, always_inline))
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern void *riffle_found_look_up(void *, const char *) __asm__("dlsym");

/* NULL outside riffle. */
__attribute__((weak, visibility("hidden"))) const riffle_found_runtime *riffle_found_calls;
__attribute__((weak, visibility("hidden"))) const riffle_probe_runtime *riffle_probe_calls;
__attribute__((weak, visibility("hidden"))) const riffle_simd_runtime *riffle_simd_calls;

__attribute__((constructor)) static void riffle_found_start(void)
{
    riffle_found_calls = (const riffle_found_runtime *)riffle_found_look_up(0, RIFFLE_FOUND_SYMBOL);
    riffle_probe_calls = (const riffle_probe_runtime *)riffle_found_look_up(0, RIFFLE_PROBE_SYMBOL);
    riffle_simd_calls = (const riffle_simd_runtime *)riffle_found_look_up(0, RIFFLE_SIMD_SYMBOL);
}

#ifdef __cplusplus
}
#endif

RIFFLE_FOUND_INLINE riffle_found_loop riffle_found_begin(__UINT32_TYPE__ line)
{
    riffle_found_loop loop = {0, 0, 0, 0, 0, line, RIFFLE_FOUND_IN_ORDER, {0, 0, 0, 0, 0}};
#ifdef __CUDA_ARCH__
    if (riffle_schedule.state)
#else
    if (riffle_found_calls)
#endif
        loop.stage = RIFFLE_FOUND_UNCOUNTED;
    return loop;
}

RIFFLE_FOUND_INLINE void riffle_found_count(riffle_found_loop *loop, riffle_found_word index)
{
    if (loop->trips++ == 1)
        loop->step = index - loop->first;
    /* An index that wraps round leaves the progression. */
    if (index != loop->first + loop->step * (loop->trips - 1))
        loop->stage = RIFFLE_FOUND_IN_ORDER;
}

RIFFLE_FOUND_INLINE void riffle_found_plan(riffle_found_loop *loop, int is_safe, const char *file,
                                           const char *function)
{
    is_safe = is_safe && loop->stage == RIFFLE_FOUND_UNCOUNTED && loop->trips > 1;
    loop->stage = RIFFLE_FOUND_IN_ORDER;
    if (!is_safe)
        return;
#ifdef __CUDA_ARCH__
    if (!riffle_gpu_meet_loop(loop->trips, riffle_loop_place{file, function, loop->line, true}))
        return;
    riffle_order order = riffle_gpu_loop_order(loop->trips, loop->line);
    memcpy(loop->order, &order, sizeof order);
    loop->stage = RIFFLE_FOUND_PERMUTED;
#else
    riffle_found_calls->plan(loop, file, function);
#endif
}

RIFFLE_FOUND_INLINE riffle_found_word riffle_found_next(riffle_found_loop *loop)
{
#ifdef __CUDA_ARCH__
    riffle_order order;
    memcpy(&order, loop->order, sizeof order);
    loop->picked = riffle_order_at(&order, loop->position++);
#else
    loop->picked = riffle_found_calls->index_at(loop->order, loop->position++);
#endif
    return loop->first + loop->step * loop->picked;
}

/* Another variable that the header steps, and that must take its value of the same trip as the index. */
typedef struct {
    riffle_found_word first, step;
    int is_ahead, is_due; /* the first is set while the count has left it at its end */
} riffle_found_follower;

RIFFLE_FOUND_INLINE void riffle_found_count_follower(riffle_found_loop *loop, riffle_found_follower *follower,
                                                     riffle_found_word value)
{
    follower->is_ahead = 1;
    follower->first = loop->trips == 1 ? value : follower->first;
    follower->step = loop->trips == 2 ? value - follower->first : follower->step;
    if (value != follower->first + follower->step * (loop->trips - 1))
        loop->stage = RIFFLE_FOUND_IN_ORDER;
}

RIFFLE_FOUND_INLINE riffle_found_word riffle_found_follow(const riffle_found_loop *loop,
                                                          riffle_found_follower *follower,
                                                          riffle_found_word value)
{
    value = follower->is_ahead ? follower->first : value;
    follower->is_ahead = 0;
    return loop->stage == RIFFLE_FOUND_PERMUTED ? follower->first + follower->step * loop->picked : value;
}

/* It leaves the loop as it is, since the lanes of a simd loop share that. */
RIFFLE_FOUND_INLINE riffle_found_word riffle_found_swap(const riffle_found_loop *loop,
                                                        riffle_found_word in_order)
{
    if (loop->stage != RIFFLE_FOUND_PERMUTED)
        return in_order;
    riffle_found_loop own = *loop;
    own.position = (riffle_found_word)((__INT64_TYPE__)(in_order - own.first) / (__INT64_TYPE__)own.step);
    return riffle_found_next(&own);
}

RIFFLE_FOUND_INLINE void riffle_found_end(riffle_found_loop *loop)
{
#ifndef __CUDA_ARCH__
    if (loop->stage >= RIFFLE_FOUND_HELD)
        riffle_found_calls->end();
#endif
    loop->stage = RIFFLE_FOUND_ENDED;
}

/* The lowest address is kept inverted, so that all zeros is the empty range. */
RIFFLE_FOUND_INLINE void riffle_found_touch(riffle_found_word *range, riffle_found_word address,
                                            riffle_found_word size)
{
    range[0] = ~address > range[0] ? ~address : range[0];
    range[1] = address + size > range[1] ? address + size : range[1];
}

#ifdef __CUDA_ARCH__
/* It takes a place among the sites of loops, which only `riffle blame` needs. */
static __device__ __noinline__ void riffle_gpu_note_sum(const char *sentence, uint32_t kind)
{
    uint64_t id = riffle_mix((uintptr_t)sentence, kind) | 1;
    uint64_t *cached = &riffle_schedule.state->loop_answers[id / 2 % RIFFLE_GPU_LOOP_SITES];
    if (riffle_schedule.listed || *cached == id)
        return;
    riffle_gpu_describe_loop(id, riffle_loop_place{sentence, "", 0, kind});
    *cached = id;
}
#endif

RIFFLE_FOUND_INLINE int riffle_found_tell(const char *sentence, __UINT32_TYPE__ is_undecided)
{
#ifdef __CUDA_ARCH__
    if (riffle_schedule.state)
        riffle_gpu_note_sum(sentence, is_undecided ? RIFFLE_FOUND_UNDECIDED_SUM : RIFFLE_FOUND_FIXED_SUM);
#else
    if (__builtin_expect(!!riffle_probe_calls, 0))
        riffle_probe_calls->note_in_order(sentence, is_undecided);
#endif
    return 0;
}

/* Stands before the statement of a sum that is left in order. Unlike an `if` or a `for`, a `switch` takes no
 * `else` and adds no path, so the compiler's warnings stay as they were. */
#ifdef __cplusplus
#define RIFFLE_FOUND_PROBE(sentence, is_undecided)                                             \
    switch (__builtin_is_constant_evaluated() ? 0 : riffle_found_tell(sentence, is_undecided)) \
    default:
#else
#define RIFFLE_FOUND_PROBE(sentence, is_undecided)     \
    switch (riffle_found_tell(sentence, is_undecided)) \
    default:
#endif

#define RIFFLE_FOUND_LOOP(loop, line)                                                         \
    for (riffle_found_loop loop = riffle_found_begin(line); loop.stage != RIFFLE_FOUND_ENDED; \
         riffle_found_end(&loop))

/* Before the first iteration, runs the header alone: to count the trips, and to see whether the pointers
 * overlap. */
#define RIFFLE_FOUND_ENTER(loop, index, test, advance, are_apart, range_count, ...) \
    __extension__({                                                                 \
        if (loop.stage == RIFFLE_FOUND_UNCOUNTED) {                                 \
            riffle_found_word riffle_ranges[range_count][2] = {{0, 0}};             \
            for (loop.first = (riffle_found_word)index; test; (void)advance) {      \
                riffle_found_count(&loop, (riffle_found_word)index);                \
                __VA_ARGS__                                                         \
            }                                                                       \
            index = (__typeof__(index))loop.first;                                  \
            (void)riffle_ranges;                                                    \
            riffle_found_plan(&loop, are_apart, __FILE__, __func__);                \
        }                                                                           \
        if (loop.stage == RIFFLE_FOUND_PERMUTED)                                    \
            index = (__typeof__(index))riffle_found_next(&loop);                    \
        loop.stage != RIFFLE_FOUND_ENDED;                                           \
    })

/* The same, where `tell` reports the sums that an overlap leaves in order. */
#define RIFFLE_FOUND_ENTER_OR(tell, loop, index, test, advance, are_apart, ...) \
    RIFFLE_FOUND_ENTER(loop, index, test, advance, (are_apart || (loop.trips > 1 && tell)), __VA_ARGS__)

#define RIFFLE_FOUND_LEAVE(loop, index) RIFFLE_FOUND_LEAVE_FOLLOWER(loop, loop, index)

#define RIFFLE_FOUND_FOLLOWER(loop, follower, variable) \
    for (riffle_found_follower follower = {0, 0, 0, 1}; follower.is_due; follower.is_due = 0)
#define RIFFLE_FOUND_COUNT_FOLLOWER(loop, follower, variable) \
    riffle_found_count_follower(&loop, &follower, (riffle_found_word)variable)
#define RIFFLE_FOUND_FOLLOW(loop, follower, variable) \
    (variable = (__typeof__(variable))riffle_found_follow(&loop, &follower, (riffle_found_word)variable), 1)
#define RIFFLE_FOUND_LEAVE_FOLLOWER(loop, follower, variable)                                            \
    (void)(variable = loop.stage == RIFFLE_FOUND_PERMUTED                                                \
                          ? (__typeof__(variable))(follower.first + follower.step * (loop.position - 1)) \
                          : variable)

/* OpenMP fixes the header of its own loop. So the order is made ahead of the directive, and the body gets an
 * index of its own. */
#define RIFFLE_FOUND_AHEAD(loop, ...) \
    for (int loop##_is_due = (__extension__({__VA_ARGS__}), 1); loop##_is_due; loop##_is_due = 0)
#define RIFFLE_FOUND_INDEX(loop, index)                                                                        \
    for (riffle_found_word loop##_index = riffle_found_swap(&loop, (riffle_found_word)index), loop##_runs = 1; \
         loop##_runs;)                                                                                         \
        for (__typeof__(index) index = (__typeof__(index))loop##_index; loop##_runs;                           \
             loop##_runs = 0, (void)index)

#define RIFFLE_FOUND_TOUCH(range, lvalue) \
    riffle_found_touch(riffle_ranges[range], (riffle_found_word)&lvalue, sizeof lvalue)
#define RIFFLE_FOUND_APART(a, b) \
    (riffle_ranges[a][1] <= ~riffle_ranges[b][0] || riffle_ranges[b][1] <= ~riffle_ranges[a][0])

/* Under default(none), a region cannot name the variable. */
RIFFLE_FOUND_INLINE const riffle_simd_runtime *riffle_simd_table(void)
{
#ifdef __CUDA_ARCH__
    return 0;
#else
    return riffle_simd_calls;
#endif
}

/* Stands before the body of an `omp simd` loop, as a probe does before a statement. */
#define RIFFLE_SIMD_TRIP(index, first, safe_length, is_whole, ...)                                             \
    switch (__extension__({                                                                                    \
        if (riffle_simd_table()) {                                                                             \
            const riffle_simd_access riffle_accesses[] = {__VA_ARGS__};                                        \
            riffle_simd_table()->check_trip(riffle_accesses, sizeof riffle_accesses / sizeof *riffle_accesses, \
                                            safe_length,                                                       \
                                            (index == (__typeof__(index))first ? RIFFLE_SIMD_FIRST_TRIP : 0) | \
                                                (is_whole ? RIFFLE_SIMD_WHOLE : 0));                           \
        }                                                                                                      \
        0;                                                                                                     \
    }))                                                                                                        \
    default:
#define RIFFLE_SIMD_ACCESS(lvalue, line, reads, writes)                  \
    {                                                                    \
        (riffle_found_word) & lvalue, sizeof lvalue, line, reads, writes \
    }

#ifdef __CUDACC__
RIFFLE_FOUND_INLINE bool riffle_found_launch(void)
{
#ifndef __CUDA_ARCH__
    if (riffle_found_calls)
        riffle_found_calls->prepare_gpu();
#endif
    return false;
}

/* Stands before a launch's grid, whatever expression that is, to send the run's schedule to the GPU. */
#define RIFFLE_FOUND_LAUNCH riffle_found_launch() ? dim3():
#endif

#endif

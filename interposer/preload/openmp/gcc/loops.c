/* gcc's entry points for the loops that it leaves to the runtime. It has one family of names for each schedule,
 * with "ull" forms for unsigned 64-bit indices. */
#include "interposer/abi/runtime.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/gcc/reductions.h"

/* Added to a riffle_schedule_kind. */
enum { KIND_MASK = 7, MONOTONIC = 8, ORDERED = 16, UNSIGNED_INDEX = 32, UPWARD = 64 };

static uint32_t unsigned_index(bool is_upward)
{
    return UNSIGNED_INDEX | (is_upward ? UPWARD : 0);
}

/* Inlined, so that its return address is the entry point's. */
__attribute__((always_inline)) static inline riffle_loop_plan
make_plan(uint32_t traits, uint64_t from, uint64_t to, uint64_t step, uint64_t chunk)
{
    return (riffle_loop_plan){
        .first = from,
        .step = step,
        .trips = traits & UNSIGNED_INDEX ? riffle_worksharing_unsigned_trips(traits & UPWARD, from, to, step)
                                         : riffle_loop_trips(from, to, (int64_t)step, true),
        .schedule = {(riffle_schedule_kind)(traits & KIND_MASK), chunk, traits & MONOTONIC},
        .is_ordered = traits & ORDERED,
        .call = __builtin_return_address(0)};
}

static bool next_chunk(uint64_t *first, uint64_t *end)
{
    RIFFLE_IN_CORE;
    return riffle_worksharing_next(self, first, end);
}

static bool start_loop(riffle_loop_plan plan, uint64_t *first, uint64_t *end)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_begin(self, &plan);
    return riffle_worksharing_next(self, first, end);
}

static void run_parallel_loop(riffle_region_body *body, void *data, uint32_t team, riffle_loop_plan plan)
{
    RIFFLE_IN_CORE;
    riffle_team_run(self, &(riffle_parallel){body, body, data, team, &plan});
}

/* Signed and unsigned indices travel in the same registers, so one set of types serves both. `chunking`
 * is CHUNKED or, for schedule(runtime), UNCHUNKED. */
#define CHUNKED_PARAMETER uint64_t chunk,
#define UNCHUNKED_PARAMETER
#define CHUNKED_VALUE chunk
#define UNCHUNKED_VALUE 0

#define LOOP(name, traits, chunking)                                                                         \
    RIFFLE_EXPORT bool GOMP_loop_##name##_start(uint64_t from, uint64_t to, uint64_t step,                   \
                                                chunking##_PARAMETER uint64_t *first, uint64_t *end)         \
    {                                                                                                        \
        return start_loop(make_plan(traits, from, to, step, chunking##_VALUE), first, end);                  \
    }                                                                                                        \
    RIFFLE_EXPORT bool GOMP_loop_ull_##name##_start(bool up, uint64_t from, uint64_t to, uint64_t step,      \
                                                    chunking##_PARAMETER uint64_t *first, uint64_t *end)     \
    {                                                                                                        \
        return start_loop(make_plan((traits) | unsigned_index(up), from, to, step, chunking##_VALUE), first, \
                          end);                                                                              \
    }                                                                                                        \
    RIFFLE_ALIAS(GOMP_loop_##name##_next, next_chunk)                                                        \
    RIFFLE_ALIAS(GOMP_loop_ull_##name##_next, next_chunk)

/* The same, and the form that starts a region around the loop. */
#define PARALLEL_LOOP(name, traits, chunking)                                                         \
    LOOP(name, traits, chunking)                                                                      \
    RIFFLE_EXPORT void GOMP_parallel_loop_##name(riffle_region_body *body, void *data, uint32_t team, \
                                                 uint64_t from, uint64_t to, uint64_t step,           \
                                                 chunking##_PARAMETER uint32_t binding)               \
    {                                                                                                 \
        riffle_member_self()->next_binding = binding;                                                 \
        run_parallel_loop(body, data, team, make_plan(traits, from, to, step, chunking##_VALUE));     \
    }

LOOP(ordered_static, RIFFLE_SCHEDULE_STATIC | ORDERED, CHUNKED)
LOOP(ordered_dynamic, RIFFLE_SCHEDULE_DYNAMIC | ORDERED, CHUNKED)
LOOP(ordered_guided, RIFFLE_SCHEDULE_GUIDED | ORDERED, CHUNKED)
LOOP(ordered_runtime, RIFFLE_SCHEDULE_RUNTIME | ORDERED, UNCHUNKED)

PARALLEL_LOOP(static, RIFFLE_SCHEDULE_STATIC, CHUNKED)
PARALLEL_LOOP(dynamic, RIFFLE_SCHEDULE_DYNAMIC | MONOTONIC, CHUNKED)
PARALLEL_LOOP(guided, RIFFLE_SCHEDULE_GUIDED | MONOTONIC, CHUNKED)
PARALLEL_LOOP(runtime, RIFFLE_SCHEDULE_RUNTIME | MONOTONIC, UNCHUNKED)
PARALLEL_LOOP(nonmonotonic_dynamic, RIFFLE_SCHEDULE_DYNAMIC, CHUNKED)
PARALLEL_LOOP(nonmonotonic_guided, RIFFLE_SCHEDULE_GUIDED, CHUNKED)
PARALLEL_LOOP(nonmonotonic_runtime, RIFFLE_SCHEDULE_RUNTIME, UNCHUNKED)
PARALLEL_LOOP(maybe_nonmonotonic_runtime, RIFFLE_SCHEDULE_RUNTIME, UNCHUNKED)

/* From gcc before 4.9: see GOMP_parallel_start. The ... only closes the list of parameters. */
#define OLD_PARALLEL_LOOP(name, kind, chunking)                                                               \
    RIFFLE_EXPORT void GOMP_parallel_loop_##name##_start(riffle_region_body *body, void *data, uint32_t team, \
                                                         uint64_t from, uint64_t to, uint64_t step,           \
                                                         chunking##_PARAMETER...)                             \
    {                                                                                                         \
        RIFFLE_IN_CORE;                                                                                       \
        riffle_loop_plan plan = make_plan((kind) | MONOTONIC, from, to, step, chunking##_VALUE);              \
        riffle_team_begin(self, &(riffle_parallel){body, body, data, team, &plan});                           \
    }

OLD_PARALLEL_LOOP(static, RIFFLE_SCHEDULE_STATIC, CHUNKED)
OLD_PARALLEL_LOOP(dynamic, RIFFLE_SCHEDULE_DYNAMIC, CHUNKED)
OLD_PARALLEL_LOOP(guided, RIFFLE_SCHEDULE_GUIDED, CHUNKED)
OLD_PARALLEL_LOOP(runtime, RIFFLE_SCHEDULE_RUNTIME, UNCHUNKED)

/* OpenMP 5's general forms, which gcc uses for scans, conditional lastprivate and task reductions. */
static uint32_t traits_of(uint64_t schedule)
{
    /* Here gcc numbers a nonmonotonic schedule(runtime) as auto. */
    uint32_t kind =
        (schedule & KIND_MASK) == RIFFLE_SCHEDULE_AUTO ? RIFFLE_SCHEDULE_RUNTIME : schedule & KIND_MASK;
    return kind | (schedule & RIFFLE_SCHEDULE_MONOTONIC ? MONOTONIC : 0);
}

/* With no `first`, the loop is inlined and only the memory is wanted. */
#define GENERAL_LOOP(name, traits, ...)                                                                       \
    RIFFLE_EXPORT bool name(__VA_ARGS__, uint64_t to, uint64_t step, uint64_t schedule, uint64_t chunk,       \
                            uint64_t *first, uint64_t *end, riffle_gomp_reductions *reductions,               \
                            void **scratch)                                                                   \
    {                                                                                                         \
        RIFFLE_IN_CORE;                                                                                       \
        riffle_gomp_begin_worksharing(self, make_plan(traits_of(schedule) | (traits), from, to, step, chunk), \
                                      reductions, scratch);                                                   \
        return !first || riffle_worksharing_next(self, first, end);                                           \
    }

GENERAL_LOOP(GOMP_loop_start, 0, uint64_t from)
GENERAL_LOOP(GOMP_loop_ordered_start, ORDERED, uint64_t from)
GENERAL_LOOP(GOMP_loop_ull_start, unsigned_index(up), bool up, uint64_t from)
GENERAL_LOOP(GOMP_loop_ull_ordered_start, ORDERED | unsigned_index(up), bool up, uint64_t from)

/* gcc counts each dimension from 0, and the runtime deals out the first. */
RIFFLE_EXPORT bool GOMP_loop_doacross_start(uint32_t rank, const uint64_t *counts, uint64_t schedule,
                                            uint64_t chunk, uint64_t *first, uint64_t *end,
                                            riffle_gomp_reductions *reductions, void **scratch)
{
    RIFFLE_IN_CORE;
    riffle_gomp_begin_worksharing(
        self, make_plan(traits_of(schedule) | MONOTONIC | unsigned_index(true), 0, counts[0], 1, chunk),
        reductions, scratch);
    riffle_doacross_dimension dimensions[rank];
    for (uint32_t i = 0; i < rank; i++)
        dimensions[i] = (riffle_doacross_dimension){0, 1, counts[i]};
    riffle_doacross_begin(self, dimensions, rank);
    return !first || riffle_worksharing_next(self, first, end);
}
RIFFLE_ALIAS(GOMP_loop_ull_doacross_start, GOMP_loop_doacross_start)

#define DOACROSS(name, kind, chunking)                                                                        \
    RIFFLE_EXPORT bool GOMP_loop_doacross_##name##_start(uint32_t rank, const uint64_t *counts,               \
                                                         chunking##_PARAMETER uint64_t *first, uint64_t *end) \
    {                                                                                                         \
        return GOMP_loop_doacross_start(rank, counts, kind, chunking##_VALUE, first, end, NULL, NULL);        \
    }                                                                                                         \
    RIFFLE_ALIAS(GOMP_loop_ull_doacross_##name##_start, GOMP_loop_doacross_##name##_start)

DOACROSS(static, RIFFLE_SCHEDULE_STATIC, CHUNKED)
DOACROSS(dynamic, RIFFLE_SCHEDULE_DYNAMIC, CHUNKED)
DOACROSS(guided, RIFFLE_SCHEDULE_GUIDED, CHUNKED)
DOACROSS(runtime, RIFFLE_SCHEDULE_RUNTIME, UNCHUNKED)

RIFFLE_EXPORT void GOMP_doacross_wait(int64_t first, ...)
{
    uint32_t rank = riffle_doacross_rank(riffle_member_self());
    int64_t iteration[rank];
    iteration[0] = first;
    va_list rest;
    va_start(rest, first);
    for (uint32_t i = 1; i < rank; i++)
        iteration[i] = va_arg(rest, int64_t);
    va_end(rest);
    riffle_doacross_wait(iteration);
}
RIFFLE_ALIAS(GOMP_doacross_ull_wait, GOMP_doacross_wait)

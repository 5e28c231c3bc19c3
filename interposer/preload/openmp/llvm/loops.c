/* clang's entry points for loops and sections. Bounds are inclusive, and each comes in four integer types. */
#include "interposer/abi/runtime.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/openmp/worksharing.h"

#include <inttypes.h>

enum {
    STATIC_CHUNKED = 33,
    STATIC_UNCHUNKED = 34,
    DYNAMIC = 35,
    GUIDED = 36,
    RUNTIME = 37,
    AUTO = 38,
    STATIC_SIMD = 45,
    GUIDED_SIMD = 46,
    RUNTIME_SIMD = 47,
    ORDERED_OFFSET = 32, /* added to the first six */
    DISTRIBUTE_CHUNKED = 91,
    DISTRIBUTE_UNCHUNKED = 92,
    MONOTONIC = 1 << 29,
    NONMONOTONIC = 1 << 30
};

/* Inlined, so that its return address is the entry point's. */
__attribute__((always_inline)) static inline riffle_loop_plan
make_plan(int32_t code, uint64_t lower, uint64_t upper, int64_t step, int64_t chunk, bool is_signed)
{
    int32_t kind = code & ~(MONOTONIC | NONMONOTONIC);
    riffle_loop_plan plan = {.first = lower, .step = (uint64_t)step, .is_ordered = kind > RUNTIME_SIMD};
    plan.call = __builtin_return_address(0);
    bool is_empty = step == 0 || riffle_loop_trips(upper, lower, step, is_signed) > 0;
    plan.trips =
        is_empty ? 0 : (step > 0 ? upper - lower : lower - upper) / (uint64_t)(step > 0 ? step : -step) + 1;
    plan.schedule =
        (riffle_loop_schedule){RIFFLE_SCHEDULE_STATIC, chunk > 0 ? (uint64_t)chunk : 1, !(code & NONMONOTONIC)};
    kind -= plan.is_ordered ? ORDERED_OFFSET : 0;
    if (kind == STATIC_UNCHUNKED || kind == AUTO)
        plan.schedule.chunk = 0;
    else if (kind == DYNAMIC)
        plan.schedule.kind = RIFFLE_SCHEDULE_DYNAMIC;
    else if (kind == GUIDED || kind == GUIDED_SIMD)
        plan.schedule.kind = RIFFLE_SCHEDULE_GUIDED;
    else if (kind == RUNTIME || kind == RUNTIME_SIMD)
        plan.schedule.kind = RIFFLE_SCHEDULE_RUNTIME;
    else if (kind != STATIC_CHUNKED && kind != STATIC_SIMD)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                           "riffle does not support loop schedule %" PRId32 " of clang's runtime", kind);
    if (kind == RUNTIME_SIMD && !riffle_run_token()->is_r1)
        plan.vector_length = plan.schedule.chunk;
    return plan;
}

typedef struct {
    uint64_t lower, upper, stride;
    bool has_last;
} static_share;

/* The caller steps through its further chunks itself. A thread with no work gets bounds just past the loop's
 * end. */
static static_share share_of(riffle_loop_plan plan, bool is_among_teams)
{
    const riffle_member *self = riffle_member_self();
    if (!is_among_teams)
        riffle_worksharing_note(self, &plan);
    uint64_t size = is_among_teams ? self->settings.league_size : self->team->size;
    uint64_t number = is_among_teams ? self->settings.number_in_league : self->number;
    uint64_t chunk = plan.schedule.chunk;
    if (chunk > plan.trips)
        chunk = plan.trips;
    uint64_t share = plan.trips / size, extra = plan.trips % size;
    uint64_t first = chunk ? number * chunk : number * share + (number < extra ? number : extra);
    uint64_t trips = chunk ? chunk : share + (number < extra);
    if (first >= plan.trips) {
        first = plan.trips;
        trips = 0;
    }
    return (static_share){.lower = plan.first + plan.step * first,
                          .upper = plan.first + plan.step * (first + trips - 1),
                          .stride =
                              plan.step * (chunk && chunk * size < plan.trips ? chunk * size : plan.trips),
                          .has_last = chunk ? (plan.trips - 1) / chunk % size == number
                                            : trips > 0 && first + trips == plan.trips};
}

static void begin_dispatch(riffle_loop_plan plan)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_begin(self, &plan);
}

static bool next_dispatch(uint64_t *lower, uint64_t *upper, uint64_t *step, int32_t *has_last)
{
    RIFFLE_IN_CORE;
    const riffle_loop_plan *plan = &self->worksharing->plan;
    if (!riffle_worksharing_next(self, lower, upper)) {
        riffle_worksharing_end(self);
        return false;
    }
    if (has_last)
        *has_last = *upper == plan->first + plan->step * plan->trips;
    *step = plan->step;
    *upper -= plan->step;
    return true;
}

#define LOOPS(suffix, index, step_type, is_signed)                                                           \
    RIFFLE_EXPORT void __kmpc_for_static_init_##suffix(RIFFLE_KMPC_CALLER, int32_t code, int32_t *has_last,  \
                                                       index *lower, index *upper, step_type *stride,        \
                                                       step_type step, step_type chunk)                      \
    {                                                                                                        \
        bool is_among_teams = code == DISTRIBUTE_CHUNKED || code == DISTRIBUTE_UNCHUNKED;                    \
        code -= is_among_teams ? DISTRIBUTE_CHUNKED - STATIC_CHUNKED : 0;                                    \
        riffle_loop_plan plan = make_plan(code, (uint64_t)*lower, (uint64_t)*upper, step, chunk, is_signed); \
        static_share share = share_of(plan, is_among_teams);                                                 \
        *has_last = share.has_last;                                                                          \
        if (plan.trips > 0) {                                                                                \
            *lower = (index)share.lower;                                                                     \
            *upper = (index)share.upper;                                                                     \
            *stride = (step_type)share.stride;                                                               \
        }                                                                                                    \
    }                                                                                                        \
    RIFFLE_EXPORT void __kmpc_dist_for_static_init_##suffix(                                                 \
        RIFFLE_KMPC_CALLER, int32_t code, int32_t *has_last, index *lower, index *upper, index *teams_upper, \
        step_type *stride, step_type step, step_type chunk)                                                  \
    {                                                                                                        \
        int32_t team_has_last;                                                                               \
        __kmpc_for_static_init_##suffix(NULL, 0, DISTRIBUTE_UNCHUNKED, &team_has_last, lower, upper, stride, \
                                        step, 1);                                                            \
        *teams_upper = *upper;                                                                               \
        __kmpc_for_static_init_##suffix(NULL, 0, code, has_last, lower, upper, stride, step, chunk);         \
        *has_last &= team_has_last;                                                                          \
    }                                                                                                        \
    RIFFLE_EXPORT void __kmpc_dispatch_init_##suffix(RIFFLE_KMPC_CALLER, int32_t code, index lower,          \
                                                     index upper, step_type step, step_type chunk)           \
    {                                                                                                        \
        begin_dispatch(make_plan(code, (uint64_t)lower, (uint64_t)upper, step, chunk, is_signed));           \
    }                                                                                                        \
    RIFFLE_EXPORT int32_t __kmpc_dispatch_next_##suffix(RIFFLE_KMPC_CALLER, int32_t *has_last, index *lower, \
                                                        index *upper, step_type *stride)                     \
    {                                                                                                        \
        uint64_t from, to, step;                                                                             \
        if (!next_dispatch(&from, &to, &step, has_last))                                                     \
            return 0;                                                                                        \
        *lower = (index)from;                                                                                \
        *upper = (index)to;                                                                                  \
        if (stride)                                                                                          \
            *stride = (step_type)step;                                                                       \
        return 1;                                                                                            \
    }

LOOPS(4, int32_t, int32_t, true)
LOOPS(4u, uint32_t, int32_t, false)
LOOPS(8, int64_t, int64_t, true)
LOOPS(8u, uint64_t, int64_t, false)

typedef struct {
    int64_t lower, upper, step;
} doacross_bounds;

RIFFLE_EXPORT void __kmpc_doacross_init(RIFFLE_KMPC_CALLER, int32_t rank, const doacross_bounds *bounds)
{
    RIFFLE_IN_CORE;
    riffle_doacross_dimension dimensions[rank];
    for (int32_t i = 0; i < rank; i++) {
        riffle_loop_plan plan =
            make_plan(DYNAMIC, (uint64_t)bounds[i].lower, (uint64_t)bounds[i].upper, bounds[i].step, 1, true);
        dimensions[i] = (riffle_doacross_dimension){bounds[i].lower, bounds[i].step, plan.trips};
    }
    riffle_doacross_begin(self, dimensions, (uint32_t)rank);
}

RIFFLE_EXPORT void __kmpc_doacross_post(RIFFLE_KMPC_CALLER, const int64_t *iteration)
{
    riffle_doacross_post(iteration);
}

RIFFLE_EXPORT void __kmpc_doacross_wait(RIFFLE_KMPC_CALLER, const int64_t *iteration)
{
    riffle_doacross_wait(iteration);
}

RIFFLE_EXPORT void __kmpc_doacross_fini(void)
{
    RIFFLE_IN_CORE;
    riffle_doacross_end(self);
}

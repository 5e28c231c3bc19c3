/* The entry points that gcc and gfortran call for regions, barriers, single, sections, critical and atomic.
 * Here and in the other entry points, last arguments that riffle ignores are left out. */
#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/gcc/reductions.h"

static riffle_lock unnamed_critical, atomic_fallback;

RIFFLE_EXPORT void GOMP_parallel(riffle_region_body *body, void *data, uint32_t team, uint32_t binding)
{
    RIFFLE_IN_CORE;
    self->next_binding = binding;
    riffle_team_run(self, &(riffle_parallel){body, body, data, team, NULL});
}

/* Before gcc 4.9, a region lies between a call whose name ends in _start and GOMP_parallel_end. */
RIFFLE_EXPORT void GOMP_parallel_start(riffle_region_body *body, void *data, uint32_t team)
{
    RIFFLE_IN_CORE;
    riffle_team_begin(self, &(riffle_parallel){body, body, data, team, NULL});
}

RIFFLE_EXPORT void GOMP_parallel_end(void)
{
    RIFFLE_IN_CORE;
    riffle_team_end(self);
}

RIFFLE_EXPORT void *GOMP_single_copy_start(void)
{
    RIFFLE_IN_CORE;
    if (riffle_team_take_single(self))
        return NULL;
    riffle_team_barrier(self);
    return self->team->broadcast;
}

RIFFLE_EXPORT void GOMP_single_copy_end(void *data)
{
    RIFFLE_IN_CORE;
    self->team->broadcast = data;
    riffle_team_barrier(self);
}

/* gcc gives each name a zeroed word, which serves as the lock. */
RIFFLE_EXPORT void GOMP_critical_name_start(riffle_lock *name)
{
    RIFFLE_IN_CORE;
    riffle_lock_acquire(name, self, "to enter a critical section");
}

RIFFLE_EXPORT void GOMP_critical_start(void)
{
    GOMP_critical_name_start(&unnamed_critical);
}

RIFFLE_EXPORT void GOMP_critical_end(void)
{
    riffle_lock_release(&unnamed_critical);
}

RIFFLE_EXPORT void GOMP_atomic_start(void)
{
    RIFFLE_IN_CORE;
    riffle_lock_acquire_for_all(&atomic_fallback, self, "for an atomic update");
}

RIFFLE_EXPORT void GOMP_atomic_end(void)
{
    riffle_lock_release_for_all(&atomic_fallback);
}

/* Sections are a dynamic loop over 1 … count. */
static riffle_loop_plan plan_sections(uint32_t count)
{
    return (riffle_loop_plan){
        .first = 1, .step = 1, .trips = count, .schedule = {RIFFLE_SCHEDULE_DYNAMIC, 1, false}};
}

static uint32_t next_section(riffle_member *self)
{
    uint64_t section, end;
    return riffle_worksharing_next(self, &section, &end) ? (uint32_t)section : 0;
}

/* A conditional lastprivate takes each thread's last assignment for its latest, so those sections keep their
 * order. */
RIFFLE_EXPORT uint32_t GOMP_sections2_start(uint32_t count, riffle_gomp_reductions *reductions, void **scratch)
{
    RIFFLE_IN_CORE;
    riffle_loop_plan plan = plan_sections(count);
    plan.schedule.is_monotonic = scratch;
    riffle_gomp_begin_worksharing(self, plan, reductions, scratch);
    return next_section(self);
}

RIFFLE_EXPORT uint32_t GOMP_sections_start(uint32_t count)
{
    return GOMP_sections2_start(count, NULL, NULL);
}

RIFFLE_EXPORT uint32_t GOMP_sections_next(void)
{
    RIFFLE_IN_CORE;
    return next_section(self);
}

RIFFLE_EXPORT void GOMP_parallel_sections(riffle_region_body *body, void *data, uint32_t team, uint32_t count,
                                          uint32_t binding)
{
    RIFFLE_IN_CORE;
    self->next_binding = binding;
    riffle_loop_plan plan = plan_sections(count);
    riffle_team_run(self, &(riffle_parallel){body, body, data, team, &plan});
}

RIFFLE_EXPORT void GOMP_parallel_sections_start(riffle_region_body *body, void *data, uint32_t team,
                                                uint32_t count)
{
    RIFFLE_IN_CORE;
    riffle_loop_plan plan = plan_sections(count);
    riffle_team_begin(self, &(riffle_parallel){body, body, data, team, &plan});
}

RIFFLE_EXPORT void GOMP_loop_end_nowait(void)
{
    RIFFLE_IN_CORE;
    riffle_doacross_end(self);
    riffle_worksharing_end(self);
}
RIFFLE_ALIAS(GOMP_sections_end_nowait, GOMP_loop_end_nowait)

RIFFLE_EXPORT bool GOMP_loop_end(void)
{
    GOMP_loop_end_nowait();
    return riffle_constructs_barrier();
}
RIFFLE_ALIASES(GOMP_loop_end, GOMP_loop_end_cancel, GOMP_sections_end, GOMP_sections_end_cancel)

/* A cancel whose condition is false is a cancellation point. */
RIFFLE_EXPORT bool GOMP_cancel(uint32_t which, bool activates)
{
    enum { TASK_GROUP = 8 };
    return riffle_constructs_cancel(which, TASK_GROUP, activates);
}

RIFFLE_EXPORT bool GOMP_cancellation_point(uint32_t which)
{
    return GOMP_cancel(which, false);
}

/* The entry points that gcc and gfortran call for regions, barriers, single, sections, critical and atomic. */
#include "interposer/openmp/locks.h"
#include "interposer/openmp/worksharing.h"
#include "interposer/runtime/run.h"

static riffle_lock unnamed_critical, atomic_fallback;

RIFFLE_EXPORT void GOMP_parallel(riffle_region_body *body, void *data, uint32_t team, uint32_t flags)
{
    RIFFLE_IN_CORE;
    (void)flags;
    riffle_team_run(self, &(riffle_parallel){body, data, team, NULL, NULL});
}

RIFFLE_EXPORT void GOMP_barrier(void)
{
    RIFFLE_IN_CORE;
    riffle_team_barrier(self);
}

RIFFLE_EXPORT bool GOMP_single_start(void)
{
    RIFFLE_IN_CORE;
    return riffle_team_take_single(self);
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

RIFFLE_EXPORT void GOMP_critical_name_end(riffle_lock *name)
{
    riffle_lock_release(name);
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
    riffle_lock_acquire(&atomic_fallback, self, "for an atomic update");
}

RIFFLE_EXPORT void GOMP_atomic_end(void)
{
    riffle_lock_release(&atomic_fallback);
}

RIFFLE_EXPORT void GOMP_ordered_start(void)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_await_turn(self);
}

/* The turn passes on when the thread asks for its next chunk. */
RIFFLE_EXPORT void GOMP_ordered_end(void)
{
}

/* Sections are a dynamic loop over 1 … count. */
static void begin_sections(riffle_member *self, const void *count)
{
    riffle_worksharing_begin(
        self,
        &(riffle_loop_plan){1, 1, *(const uint32_t *)count, {RIFFLE_SCHEDULE_DYNAMIC, 1, false}, false, 0});
}

static uint32_t next_section(riffle_member *self)
{
    uint64_t section, end;
    return riffle_worksharing_next(self, &section, &end) ? (uint32_t)section : 0;
}

RIFFLE_EXPORT uint32_t GOMP_sections_start(uint32_t count)
{
    RIFFLE_IN_CORE;
    begin_sections(self, &count);
    return next_section(self);
}

RIFFLE_EXPORT uint32_t GOMP_sections_next(void)
{
    RIFFLE_IN_CORE;
    return next_section(self);
}

RIFFLE_EXPORT void GOMP_parallel_sections(riffle_region_body *body, void *data, uint32_t team, uint32_t count,
                                          uint32_t flags)
{
    RIFFLE_IN_CORE;
    (void)flags;
    riffle_team_run(self, &(riffle_parallel){body, data, team, begin_sections, &count});
}

RIFFLE_EXPORT void GOMP_loop_end_nowait(void)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_end(self);
}

RIFFLE_EXPORT void GOMP_loop_end(void)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_end(self);
    riffle_team_barrier(self);
}

RIFFLE_EXPORT void GOMP_sections_end_nowait(void) __attribute__((alias("GOMP_loop_end_nowait")));
RIFFLE_EXPORT void GOMP_sections_end(void) __attribute__((alias("GOMP_loop_end")));

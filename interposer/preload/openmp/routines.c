/* The omp_* routines for teams, settings, tasks and locks. */
#include "interposer/preload/openmp/fortran.h"
#include "interposer/preload/openmp/league.h"
#include "interposer/preload/openmp/tasks.h"

#define SETTER(name, assignment)                   \
    RIFFLE_TAKES_INTEGER(void, , name, value)      \
    {                                              \
        riffle_member_self()->settings.assignment; \
    }

#define ANCESTOR_GETTER(name, field)                        \
    RIFFLE_TAKES_INTEGER(int32_t, return, name, level)      \
    {                                                       \
        const riffle_member *ancestor = ancestor_at(level); \
        return ancestor ? (int32_t)ancestor->field : -1;    \
    }

#define TOLD_TEAM(size) riffle_team_tell_size(size, __func__, __builtin_return_address(0))

static const riffle_member *ancestor_at(int32_t level)
{
    const riffle_member *member = riffle_member_self();
    if (level < 0 || (uint32_t)level > member->team->level)
        return NULL;
    while (member->team->level != (uint32_t)level)
        member = member->team->parent;
    return member;
}

RIFFLE_GETTER(omp_get_thread_num, self->number)
RIFFLE_GETTER(omp_get_num_threads, self->team->size)
RIFFLE_GETTER(omp_get_max_threads, TOLD_TEAM(riffle_member_default_team(self)))
/* A run stands for a machine with as many processors as its team, so that it is the same on every machine. */
RIFFLE_GETTER(omp_get_num_procs, TOLD_TEAM(riffle_team_largest_default()))
RIFFLE_GETTER(omp_in_parallel, self->team->active_level > 0)
RIFFLE_GETTER(omp_get_level, self->team->level)
RIFFLE_GETTER(omp_get_active_level, self->team->active_level)
RIFFLE_GETTER(omp_get_dynamic, self->settings.is_dynamic)
RIFFLE_GETTER(omp_get_nested, self->settings.max_active_levels > 1 &&
                                  self->settings.max_active_levels > self->team->active_level)
RIFFLE_GETTER(omp_get_max_active_levels, self->settings.max_active_levels)
RIFFLE_GETTER(omp_get_supported_active_levels, RIFFLE_SUPPORTED_LEVELS)
RIFFLE_GETTER(omp_get_thread_limit, self->settings.thread_limit)

RIFFLE_GETTER(omp_get_cancellation, self->settings.may_cancel)
RIFFLE_GETTER(omp_get_max_task_priority, self->settings.max_task_priority)
RIFFLE_GETTER(omp_in_final, riffle_task_is_final(self->task))
RIFFLE_GETTER(omp_in_explicit_task, riffle_task_is_explicit(self->task))
RIFFLE_GETTER(omp_get_num_teams, self->settings.league_size)
RIFFLE_GETTER(omp_get_team_num, self->settings.number_in_league)
RIFFLE_GETTER(omp_get_default_device, self->settings.default_device)

SETTER(omp_set_default_device, default_device = value)
SETTER(omp_set_num_threads, team_size = value > 0 ? (uint32_t)value : 1)
SETTER(omp_set_dynamic, is_dynamic = value)
SETTER(omp_set_nested, max_active_levels = value ? RIFFLE_SUPPORTED_LEVELS : 1)
SETTER(omp_set_max_active_levels, max_active_levels = (uint32_t)value < RIFFLE_SUPPORTED_LEVELS
                                                          ? (uint32_t)value
                                                          : RIFFLE_SUPPORTED_LEVELS)

ANCESTOR_GETTER(omp_get_ancestor_thread_num, number)
ANCESTOR_GETTER(omp_get_team_size, team->size)

RIFFLE_EXPORT void omp_set_schedule(uint32_t kind, int32_t chunk)
{
    uint32_t plain = kind & ~RIFFLE_SCHEDULE_MONOTONIC;
    if (plain >= RIFFLE_SCHEDULE_STATIC && plain <= RIFFLE_SCHEDULE_AUTO)
        riffle_member_self()->settings.schedule =
            (riffle_loop_schedule){(riffle_schedule_kind)plain, chunk > 0 ? (uint64_t)chunk : 0, kind != plain};
}

RIFFLE_EXPORT void omp_set_schedule_(const uint32_t *kind, const int32_t *chunk)
{
    omp_set_schedule(*kind, *chunk);
}

RIFFLE_EXPORT void omp_set_schedule_8_(const uint32_t *kind, const int64_t *chunk)
{
    omp_set_schedule(*kind, riffle_narrow(*chunk));
}

/* MemorySanitizer sees none of riffle's stores. NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak, visibility("default"))) void __msan_unpoison(const volatile void *memory, size_t size);

RIFFLE_IN_BOTH(void, omp_get_schedule, uint32_t *kind, int32_t *chunk)
{
    const riffle_loop_schedule *schedule = &riffle_member_self()->settings.schedule;
    *kind = schedule->kind | (schedule->is_monotonic ? RIFFLE_SCHEDULE_MONOTONIC : 0);
    *chunk = schedule->chunk ? (int32_t)schedule->chunk : schedule->kind != RIFFLE_SCHEDULE_STATIC;
    if (__msan_unpoison)
        __msan_unpoison(kind, sizeof *kind), __msan_unpoison(chunk, sizeof *chunk);
}

RIFFLE_EXPORT void omp_get_schedule_8_(uint32_t *kind, int64_t *chunk)
{
    int32_t narrow;
    omp_get_schedule(kind, &narrow);
    *chunk = narrow;
}

/* There is nothing to give back, and 0 means success. */
RIFFLE_GETTER(omp_pause_resource_all, self->team->level > 0 ? -1 : 0)

RIFFLE_EXPORT int32_t omp_pause_resource(int32_t kind, int32_t device)
{
    (void)kind;
    return riffle_is_host(device) ? omp_pause_resource_all() : -1;
}

RIFFLE_EXPORT int32_t omp_pause_resource_(const int32_t *kind, const int32_t *device)
{
    return omp_pause_resource(*kind, *device);
}

/* omp_control_tool_notool: riffle starts no tool. */
RIFFLE_GETTER(omp_control_tool, -2)

/* Fortran passes the handle by value too. */
RIFFLE_IN_BOTH(void, omp_fulfill_event, riffle_task *event)
{
    riffle_task_fulfil(event);
}

RIFFLE_IN_BOTH(double, omp_get_wtick, void)
{
    return 1e-9;
}

RIFFLE_IN_BOTH(void, omp_init_lock, riffle_lock *lock)
{
    *lock = 0;
}
RIFFLE_ALIASES(omp_init_lock, omp_init_lock_with_hint, omp_init_lock_with_hint_)

RIFFLE_IN_BOTH(void, omp_set_lock, riffle_lock *lock)
{
    RIFFLE_IN_CORE;
    riffle_lock_acquire(lock, self, "for a lock");
}

RIFFLE_IN_BOTH(int32_t, omp_test_lock, riffle_lock *lock)
{
    RIFFLE_IN_CORE;
    return riffle_lock_try(lock, self);
}

typedef struct {
    riffle_lock owner;
    uint32_t depth;
} riffle_nest_lock;

RIFFLE_IN_BOTH(void, omp_init_nest_lock, riffle_nest_lock *lock)
{
    lock->owner = 0;
    lock->depth = 0;
}
RIFFLE_ALIASES(omp_init_nest_lock, omp_init_nest_lock_with_hint, omp_init_nest_lock_with_hint_)

RIFFLE_IN_BOTH(void, omp_set_nest_lock, riffle_nest_lock *lock)
{
    RIFFLE_IN_CORE;
    if (lock->owner != self->id)
        riffle_lock_acquire(&lock->owner, self, "for a nestable lock");
    lock->depth++;
}

RIFFLE_IN_BOTH(int32_t, omp_test_nest_lock, riffle_nest_lock *lock)
{
    RIFFLE_IN_CORE;
    return lock->owner == self->id || riffle_lock_try(&lock->owner, self) ? (int32_t)++lock->depth : 0;
}

RIFFLE_IN_BOTH(void, omp_unset_nest_lock, riffle_nest_lock *lock)
{
    if (--lock->depth == 0)
        riffle_lock_release(&lock->owner);
}

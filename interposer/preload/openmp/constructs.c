
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/kept_terms.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/inspection/inspection.h"
#include "interposer/preload/openmp/tasks.h"
#include "interposer/preload/openmp/worksharing.h"

#include <stdatomic.h>

int32_t riffle_constructs_barrier(void)
{
    RIFFLE_IN_CORE;
    return riffle_team_barrier(self);
}
RIFFLE_ALIASES(riffle_constructs_barrier, GOMP_barrier, GOMP_barrier_cancel, __kmpc_barrier,
               __kmpc_cancel_barrier)

RIFFLE_EXPORT int32_t GOMP_single_start(void)
{
    RIFFLE_IN_CORE;
    return riffle_team_take_single(self);
}
RIFFLE_ALIAS(__kmpc_single, GOMP_single_start)

/* The turn passes on when the thread asks for its next chunk. */
RIFFLE_EXPORT void GOMP_ordered_start(void)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_await_turn(self);
}
RIFFLE_ALIAS(__kmpc_ordered, GOMP_ordered_start)

void riffle_constructs_begin_task_group(void)
{
    RIFFLE_IN_CORE;
    riffle_task_group_begin(self);
}
RIFFLE_ALIASES(riffle_constructs_begin_task_group, GOMP_taskgroup_start, __kmpc_taskgroup)

bool riffle_constructs_cancel(uint32_t construct, uint32_t task_group, bool activates)
{
    enum { REGION = 1 };
    RIFFLE_IN_CORE;
    riffle_team *team = self->team;
    if (!self->settings.may_cancel)
        return false;
    riffle_core_offer();
    if (construct == REGION)
        return team->is_cancelled |= activates;
    if (construct != task_group)
        return team->is_worksharing_cancelled |= activates;
    riffle_task_group *group = self->group;
    if (group && group->is_of_worksharing && group->outer && !riffle_run_token()->is_r1)
        group = group->outer;
    if (group)
        group->is_cancelled |= activates;
    return riffle_tasks_are_cancelled(self);
}

static const volatile void *point_of(const riffle_lock *lock, const riffle_member *self)
{
    const riffle_omp_settings *settings = &self->settings;
    return settings->league_size > 1
               ? riffle_switches_point(riffle_mix(0, (uintptr_t)lock) + settings->number_in_league)
               : (const volatile void *)lock;
}

/* A switch between a term and its lock would part the order in which terms are kept from the order in which
 * they are added. */
static bool may_switch_at_lock(void)
{
    return !riffle_kept_terms_are_wanted();
}

static bool take(riffle_lock *lock, riffle_member *self)
{
    uint32_t unlocked = 0;
    if (!atomic_compare_exchange_strong(lock, &unlocked, self->id))
        return false;
    riffle_detector_acquire(point_of(lock, self));
    riffle_inspection_locks_held++;
    if (may_switch_at_lock())
        riffle_team_note_win(self, RIFFLE_WIN_LOCK);
    return true;
}

void riffle_lock_acquire(riffle_lock *lock, riffle_member *self, const char *what)
{
    if (may_switch_at_lock())
        riffle_core_offer();
    while (!take(lock, self))
        riffle_core_wait(lock, 0, what);
}

void riffle_lock_acquire_for_all(riffle_lock *lock, riffle_member *self, const char *what)
{
    riffle_lock_acquire(lock, self, what);
    riffle_detector_acquire(lock);
}

bool riffle_lock_try(riffle_lock *lock, riffle_member *self)
{
    riffle_core_offer();
    if (take(lock, self))
        return true;
    riffle_core_yield();
    return false;
}

void riffle_lock_release_for_all(riffle_lock *lock)
{
    riffle_detector_release(lock);
    riffle_lock_release(lock);
}

void riffle_lock_release(riffle_lock *lock)
{
    riffle_detector_release(point_of(lock, riffle_member_self()));
    *lock = 0;
    riffle_inspection_locks_held--;
}
RIFFLE_ALIASES(riffle_lock_release, GOMP_critical_name_end, omp_unset_lock, omp_unset_lock_)

/* What these end or announce needs no work here. */
RIFFLE_EXPORT void GOMP_ordered_end(void)
{
}
RIFFLE_ALIASES(GOMP_ordered_end, omp_destroy_lock, omp_destroy_lock_, omp_destroy_nest_lock,
               omp_destroy_nest_lock_, __kmpc_end_single, __kmpc_begin, __kmpc_end, __kmpc_end_master,
               __kmpc_end_masked, __kmpc_end_ordered, __kmpc_scope, __kmpc_end_scope, __kmpc_for_static_fini,
               __kmpc_dispatch_fini_4, __kmpc_dispatch_fini_4u, __kmpc_dispatch_fini_8, __kmpc_dispatch_fini_8u,
               __kmpc_dispatch_deinit)

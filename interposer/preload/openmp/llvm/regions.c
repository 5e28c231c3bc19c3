/* clang's entry points for regions, barriers, single, critical and reductions. */
#include "interposer/preload/openmp/team.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/league.h"

#include <stdatomic.h>

enum { CANCEL_TASK_GROUP = 4 };

/* clang announces these ahead of the teams region. */
static _Thread_local riffle_league_clauses next_league;

/* Likewise the rest of a list in num_threads, for the regions nested in the next. */
static _Thread_local uint32_t next_inner_sizes[RIFFLE_LISTED_LEVELS];

/* Returns the settings that the caller had. */
static riffle_omp_settings take_inner_sizes(riffle_member *self)
{
    riffle_omp_settings before = self->settings;
    if (!next_inner_sizes[0])
        return before;
    self->settings.is_list_own = true;
    for (uint32_t level = self->team->level; level < RIFFLE_LISTED_LEVELS; level++)
        self->settings.listed_sizes[level] = next_inner_sizes[level - self->team->level];
    next_inner_sizes[0] = 0;
    return before;
}

RIFFLE_EXPORT int32_t __kmpc_global_thread_num(void)
{
    return (int32_t)riffle_member_self()->number;
}

static void run_microtask(void *call)
{
    int32_t number = __kmpc_global_thread_num();
    riffle_microtask_call(call, &number, &number);
}

RIFFLE_EXPORT void __kmpc_fork_call(const void *location, int32_t count, riffle_microtask_body *body, ...)
{
    RIFFLE_IN_CORE;
    (void)location;
    riffle_microtask call;
    va_list arguments;
    va_start(arguments, body);
    riffle_microtask_read(&call, body, count, arguments);
    va_end(arguments);
    uint32_t size = self->next_team_size;
    self->next_team_size = 0;
    self->forks_from = __builtin_return_address(0);
    riffle_omp_settings settings = take_inner_sizes(self);
    riffle_team_run(self, &(riffle_parallel){(void *)body, run_microtask, &call, size, NULL});
    self->settings = settings;
}

RIFFLE_EXPORT void __kmpc_push_num_threads(RIFFLE_KMPC_CALLER, int32_t size)
{
    riffle_member_self()->next_team_size = size > 0 ? (uint32_t)size : 0;
}

/* With `strict`, a smaller team is an error, and riffle forms one only under a thread limit. */
RIFFLE_ALIAS(__kmpc_push_num_threads_strict, __kmpc_push_num_threads)

RIFFLE_EXPORT void __kmpc_push_num_threads_list(RIFFLE_KMPC_CALLER, uint32_t count, const uint32_t *sizes)
{
    riffle_member_self()->next_team_size = sizes[0];
    for (uint32_t i = 0; i < RIFFLE_LISTED_LEVELS; i++)
        next_inner_sizes[i] = i + 1 < count ? sizes[i + 1] : 0;
}
RIFFLE_ALIAS(__kmpc_push_num_threads_list_strict, __kmpc_push_num_threads_list)

RIFFLE_EXPORT void __kmpc_push_proc_bind(RIFFLE_KMPC_CALLER, uint32_t binding)
{
    riffle_member_self()->next_binding = binding;
}

/* Flang's form. */
RIFFLE_EXPORT void __kmpc_fork_call_if(const void *location, int32_t count, riffle_microtask_body *body,
                                       int32_t is_parallel, void *data)
{
    if (!is_parallel)
        riffle_member_self()->next_team_size = 1;
    __kmpc_fork_call(location, count, body, data);
}

RIFFLE_EXPORT void __kmpc_push_num_teams_51(RIFFLE_KMPC_CALLER, uint32_t fewest, uint32_t most,
                                            uint32_t thread_limit)
{
    next_league = (riffle_league_clauses){fewest, most, thread_limit};
}

RIFFLE_EXPORT void __kmpc_push_num_teams(RIFFLE_KMPC_CALLER, uint32_t size, uint32_t thread_limit)
{
    next_league = (riffle_league_clauses){size, size, thread_limit};
}

RIFFLE_EXPORT void __kmpc_fork_teams(const void *location, int32_t count, riffle_microtask_body *body, ...)
{
    RIFFLE_IN_CORE;
    (void)location;
    riffle_microtask call;
    va_list arguments;
    va_start(arguments, body);
    riffle_microtask_read(&call, body, count, arguments);
    va_end(arguments);
    riffle_league_clauses clauses = next_league;
    next_league = (riffle_league_clauses){0};
    self->forks_from = __builtin_return_address(0);
    riffle_league_run(self, (void *)body, run_microtask, &call, clauses);
}

/* For a target region, which clang runs on the host as a task, or as a plain call. */
RIFFLE_EXPORT void __kmpc_set_thread_limit(RIFFLE_KMPC_CALLER, int32_t limit)
{
    if (limit > 0)
        riffle_member_self()->settings.thread_limit = (uint32_t)limit;
}

/* LLVM's offloading library asks, and 0 has it leave every target region to the host. */
RIFFLE_EXPORT int32_t __kmpc_get_target_offload(void)
{
    return 0;
}

RIFFLE_EXPORT void __kmpc_serialized_parallel(void)
{
    RIFFLE_IN_CORE;
    self->next_team_size = 0;
    riffle_omp_settings settings = take_inner_sizes(self);
    riffle_team_begin_serial(self);
    self->settings = settings;
}

RIFFLE_EXPORT void __kmpc_end_serialized_parallel(void)
{
    RIFFLE_IN_CORE;
    riffle_team_end_serial(self);
}

/* A flush is how a spin-wait polls. */
RIFFLE_EXPORT void __kmpc_flush(void)
{
    RIFFLE_IN_CORE;
    atomic_thread_fence(memory_order_seq_cst);
    riffle_switches_fence();
    riffle_core_offer();
}

RIFFLE_EXPORT int32_t __kmpc_masked(RIFFLE_KMPC_CALLER, int32_t chosen)
{
    RIFFLE_IN_CORE;
    self->team->may_get_tasks = true;
    return self->number == (uint32_t)chosen;
}

RIFFLE_EXPORT int32_t __kmpc_master(void)
{
    return __kmpc_masked(NULL, 0, 0);
}

RIFFLE_EXPORT void __kmpc_copyprivate(RIFFLE_KMPC_CALLER, size_t size, void *data,
                                      void (*copy)(void *to, void *from), int32_t is_source)
{
    (void)size;
    riffle_team *team = riffle_member_self()->team;
    if (is_source)
        team->broadcast = data;
    riffle_constructs_barrier();
    if (!is_source)
        copy(data, team->broadcast);
    riffle_constructs_barrier();
}

/* clang gives each name a zeroed block, whose first word serves as the lock. */
RIFFLE_EXPORT void __kmpc_critical(RIFFLE_KMPC_CALLER, riffle_lock *name)
{
    RIFFLE_IN_CORE;
    riffle_lock_acquire(name, self, "to enter a critical section");
}
RIFFLE_ALIAS(__kmpc_critical_with_hint, __kmpc_critical)

RIFFLE_EXPORT void __kmpc_end_critical(RIFFLE_KMPC_CALLER, riffle_lock *name)
{
    riffle_lock_release(name);
}

/* 1 tells the caller to merge its own values, which it does under the lock, in the order of arrival or,
 * under KMP_DETERMINISTIC_REDUCTION, of the members' numbers. */
RIFFLE_EXPORT int32_t __kmpc_reduce_nowait(RIFFLE_KMPC_CALLER, int32_t count, size_t size, void *values,
                                           void (*merge)(void *, void *), riffle_lock *lock)
{
    RIFFLE_IN_CORE;
    (void)count, (void)size, (void)values, (void)merge;
    if (self->settings.merges_in_order)
        riffle_core_wait(&self->team->merges, self->number, "to merge a reduction");
    riffle_lock_acquire_for_all(lock, self, "to merge a reduction");
    self->team->merges = (self->number + 1) % self->team->size;
    return 1;
}
RIFFLE_ALIAS(__kmpc_reduce, __kmpc_reduce_nowait)

RIFFLE_EXPORT void __kmpc_end_reduce_nowait(RIFFLE_KMPC_CALLER, riffle_lock *lock)
{
    riffle_lock_release_for_all(lock);
}

RIFFLE_EXPORT void __kmpc_end_reduce(RIFFLE_KMPC_CALLER, riffle_lock *lock)
{
    riffle_lock_release_for_all(lock);
    riffle_constructs_barrier();
}

RIFFLE_EXPORT int32_t __kmpc_cancel(RIFFLE_KMPC_CALLER, uint32_t kind)
{
    return riffle_constructs_cancel(kind, CANCEL_TASK_GROUP, true);
}

RIFFLE_EXPORT int32_t __kmpc_cancellationpoint(RIFFLE_KMPC_CALLER, uint32_t kind)
{
    return riffle_constructs_cancel(kind, CANCEL_TASK_GROUP, false);
}

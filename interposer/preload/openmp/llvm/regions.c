/* clang's entry points for regions, barriers, single, critical and reductions. */
#include "interposer/preload/openmp/team.h"

#include "interposer/preload/base/real.h"

#include <stdatomic.h>

enum { CANCEL_TASK_GROUP = 4 };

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
    riffle_team_run(self, &(riffle_parallel){(void *)body, run_microtask, &call, size, NULL});
}

RIFFLE_EXPORT void __kmpc_push_num_threads(RIFFLE_KMPC_CALLER, int32_t size)
{
    riffle_member_self()->next_team_size = size > 0 ? (uint32_t)size : 0;
}

RIFFLE_EXPORT void __kmpc_serialized_parallel(void)
{
    RIFFLE_IN_CORE;
    self->next_team_size = 0;
    riffle_team_begin_serial(self);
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
RIFFLE_ALIAS(__kmpc_end_reduce_nowait, __kmpc_end_critical)

/* 1 tells the caller to merge its own values, which it does under the lock, in the order of arrival or,
 * under KMP_DETERMINISTIC_REDUCTION, of the members' numbers. */
RIFFLE_EXPORT int32_t __kmpc_reduce_nowait(RIFFLE_KMPC_CALLER, int32_t count, size_t size, void *values,
                                           void (*merge)(void *, void *), riffle_lock *lock)
{
    RIFFLE_IN_CORE;
    (void)count, (void)size, (void)values, (void)merge;
    if (self->settings.merges_in_order)
        riffle_core_wait(&self->team->merges, self->number, "to merge a reduction");
    riffle_lock_acquire(lock, self, "to merge a reduction");
    self->team->merges = (self->number + 1) % self->team->size;
    return 1;
}
RIFFLE_ALIAS(__kmpc_reduce, __kmpc_reduce_nowait)

RIFFLE_EXPORT void __kmpc_end_reduce(RIFFLE_KMPC_CALLER, riffle_lock *lock)
{
    riffle_lock_release(lock);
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

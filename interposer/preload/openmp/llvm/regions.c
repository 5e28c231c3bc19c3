/* clang's entry points for regions, barriers, single, critical and reductions. */
#include "interposer/preload/openmp/llvm/caller.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/cancellation.h"
#include "interposer/preload/openmp/locks.h"
#include "interposer/preload/openmp/microtask.h"
#include "interposer/preload/openmp/switches.h"
#include "interposer/preload/openmp/worksharing.h"

#include <stdatomic.h>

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
    riffle_team_run(self,
                    &(riffle_parallel){riffle_microtask_site(&call), run_microtask, &call, size, NULL, NULL});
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

RIFFLE_EXPORT void __kmpc_barrier(void)
{
    RIFFLE_IN_CORE;
    riffle_team_barrier(self);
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

RIFFLE_EXPORT int32_t __kmpc_single(void)
{
    RIFFLE_IN_CORE;
    return riffle_team_take_single(self);
}

RIFFLE_EXPORT void __kmpc_copyprivate(RIFFLE_KMPC_CALLER, size_t size, void *data,
                                      void (*copy)(void *to, void *from), int32_t is_source)
{
    (void)size;
    riffle_team *team = riffle_member_self()->team;
    if (is_source)
        team->broadcast = data;
    __kmpc_barrier();
    if (!is_source)
        copy(data, team->broadcast);
    __kmpc_barrier();
}

/* clang gives each name a zeroed block, whose first word serves as the lock. */
RIFFLE_EXPORT void __kmpc_critical(RIFFLE_KMPC_CALLER, riffle_lock *name)
{
    RIFFLE_IN_CORE;
    riffle_lock_acquire(name, self, "to enter a critical section");
}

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
    riffle_lock_acquire(lock, self, "to merge a reduction");
    self->team->merges = (self->number + 1) % self->team->size;
    return 1;
}

RIFFLE_EXPORT void __kmpc_end_reduce(RIFFLE_KMPC_CALLER, riffle_lock *lock)
{
    riffle_lock_release(lock);
    __kmpc_barrier();
}

RIFFLE_EXPORT void __kmpc_ordered(void)
{
    RIFFLE_IN_CORE;
    riffle_worksharing_await_turn(self);
}

static bool meet_cancellation(int32_t kind, bool activates)
{
    enum { REGION = 1, TASK_GROUP = 4 };
    RIFFLE_IN_CORE;
    return riffle_cancellation_point(self,
                                     kind == REGION       ? RIFFLE_CANCEL_REGION
                                     : kind == TASK_GROUP ? RIFFLE_CANCEL_TASK_GROUP
                                                          : RIFFLE_CANCEL_WORKSHARING,
                                     activates);
}

RIFFLE_EXPORT int32_t __kmpc_cancel(RIFFLE_KMPC_CALLER, int32_t kind)
{
    return meet_cancellation(kind, true);
}

RIFFLE_EXPORT int32_t __kmpc_cancellationpoint(RIFFLE_KMPC_CALLER, int32_t kind)
{
    return meet_cancellation(kind, false);
}

RIFFLE_EXPORT int32_t __kmpc_cancel_barrier(void)
{
    RIFFLE_IN_CORE;
    return riffle_team_barrier(self);
}

/* What these end or announce needs no work here. */
RIFFLE_EXPORT void __kmpc_end_single(void)
{
}

RIFFLE_ALIAS(__kmpc_begin, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_end, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_end_master, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_end_masked, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_end_ordered, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_push_proc_bind, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_for_static_fini, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_dispatch_fini_4, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_dispatch_fini_4u, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_dispatch_fini_8, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_dispatch_fini_8u, __kmpc_end_single)
RIFFLE_ALIAS(__kmpc_dispatch_deinit, __kmpc_end_single)

RIFFLE_ALIAS(__kmpc_critical_with_hint, __kmpc_critical)
RIFFLE_ALIAS(__kmpc_reduce, __kmpc_reduce_nowait)
RIFFLE_ALIAS(__kmpc_end_reduce_nowait, __kmpc_end_critical)

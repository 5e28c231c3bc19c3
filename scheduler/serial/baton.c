#include "scheduler/serial/baton.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BILLION INT64_C(1000000000)

/* A thread that takes longer to end is waiting for a lock of libc's, which a parked thread holds. */
enum { LONGEST_LEAVING_NANOSECONDS = 200000000, LEAVING_NAP_NANOSECONDS = 10000 };

riffle_core_settings riffle_settings;
_Thread_local riffle_thread *riffle_self;

bool riffle_nap(int64_t span)
{
    struct timespec time = {span / BILLION, span % BILLION};
    return riffle_bare_call(SYS_nanosleep, (int64_t)&time, 0, 0, 0) == 0;
}

int64_t riffle_real_time(void)
{
    struct timespec time = {0};
    riffle_bare_call(SYS_clock_gettime, CLOCK_MONOTONIC, (int64_t)&time, 0, 0);
    return time.tv_sec * BILLION + time.tv_nsec;
}

void *riffle_baton_need(void *memory)
{
    if (!memory) {
        riffle_settings.on_exhaustion("out of memory");
        __builtin_unreachable();
    }
    return memory;
}

riffle_thread *riffle_baton_new_thread(riffle_baton *baton)
{
    riffle_thread *thread = baton->spares;
    if (thread)
        baton->spares = thread->next_in_group;
    else
        thread = riffle_baton_need(malloc(sizeof *thread));
    memset(thread, 0, sizeof *thread);
    thread->baton = baton;
    thread->state = RIFFLE_THREAD_PARKED;
    return thread;
}

void riffle_baton_spare(riffle_thread *thread)
{
    thread->id = 0;
    thread->next_in_group = thread->baton->spares;
    thread->baton->spares = thread;
}

/* The link that holds that leader, or the last one for NULL. */
static riffle_thread **link_to(riffle_baton *baton, const riffle_thread *leader)
{
    riffle_thread **link = &baton->first;
    while (*link != leader)
        link = &(*link)->group.next;
    return link;
}

void riffle_baton_add_group(riffle_thread *leader, const void *body)
{
    riffle_baton *baton = leader->baton;
    leader->leader = leader;
    leader->number = baton->started_count++;
    leader->is_live = true;
    leader->group.order = &leader->leader;
    leader->group.phase = riffle_phase_begin((riffle_shuffle){0}, 1);
    if (baton->has_adopted)
        riffle_lineup_join(&baton->lineup, &leader->group.runner, body);
    *link_to(baton, NULL) = leader;
    baton->live_count++;
}

void riffle_baton_remove_group(riffle_thread *leader)
{
    *link_to(leader->baton, leader) = leader->group.next;
    leader->baton->live_count--;
    riffle_baton_spare(leader);
}

void riffle_baton_start_thread(pthread_t *handle, void *(*run)(void *), void *argument, size_t stack_size)
{
    pthread_attr_t attributes;
    riffle_core_unpin();
    pthread_attr_init(&attributes);
    if (stack_size)
        pthread_attr_setstacksize(&attributes, stack_size);
    /* A race detector sleeps until the thread has started, and no other may run while a team is half formed. */
    riffle_self->sampling.is_in_call = true;
    riffle_watchdog_await_sample(riffle_self);
    if (pthread_create(handle, &attributes, run, argument) != 0)
        riffle_settings.on_exhaustion("the system would not start another thread");
    riffle_self->sampling.is_in_call = false;
    pthread_attr_destroy(&attributes);
}

void riffle_baton_wake(_Atomic uint32_t *word)
{
    *word = 1;
    riffle_bare_call(SYS_futex, (int64_t)word, FUTEX_WAKE_PRIVATE, 1, 0);
}

void riffle_baton_hand_to(riffle_baton *baton, riffle_thread *thread)
{
    if (thread && thread->id)
        riffle_placement_prepare(&baton->placement, thread->id, &thread->pin);
    baton->holder = thread;
    riffle_baton_wake(thread ? &thread->has_baton : &baton->attention);
}

void riffle_baton_await_end(pid_t thread)
{
    int64_t end = riffle_real_time() + LONGEST_LEAVING_NANOSECONDS;
    while (riffle_bare_call(SYS_tgkill, getpid(), thread, 0, 0) == 0 && riffle_real_time() < end)
        riffle_nap(LEAVING_NAP_NANOSECONDS);
}

void riffle_baton_await(riffle_thread *self, riffle_on_signal on_signal)
{
    /* After a handler the kernel restarts a wait that has no timeout, if the handler asked for that. */
    static const struct timespec century = {.tv_sec = 3 * BILLION};
    int64_t timeout = on_signal == RIFFLE_ENDS_AFTER_HANDLERS ? (int64_t)&century : 0;
    while (!atomic_exchange(&self->has_baton, 0))
        if (riffle_bare_call(SYS_futex, (int64_t)&self->has_baton, FUTEX_WAIT_PRIVATE, 0, timeout) == -EINTR &&
            on_signal != RIFFLE_OUTLASTS_HANDLERS)
            self->is_interrupted = true;
    atomic_store_explicit(&self->state, RIFFLE_THREAD_IN_CORE, memory_order_release);
    if (self->baton->leaving && !self->must_end) {
        riffle_baton_await_end(self->baton->leaving);
        self->baton->leaving = 0;
    }
}

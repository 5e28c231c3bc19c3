#include "scheduler/serial/baton.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* It looks this often, and far more often in a program that has been seen to spin. */
    SLOW_TICK_MICROSECONDS = 2000,
    FAST_TICK_MICROSECONDS = 50,
    OVERTAKE_MICROSECONDS = 4000,
    /* A thread that has computed for this long since it set out to sleep has woken again. */
    AWAKE_NANOSECONDS = 500000
};

void riffle_watchdog_expect_sleep(riffle_thread *self)
{
    self->sampling.may_sleep = true;
    /* A signal that is on its way arrives as the next system call returns. */
    for (bool is_coming = self->sampling.is_due; is_coming; syscall(SYS_sched_yield))
        is_coming = self->sampling.is_being_sent;
}

/* Negative where it cannot be read. */
static int64_t processor_time(const riffle_thread *thread)
{
    clockid_t clock;
    struct timespec time;
    if (pthread_getcpuclockid(thread->handle, &clock) != 0 || syscall(SYS_clock_gettime, clock, &time) != 0)
        return -1;
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* A signal would cut short the system call of a thread that is asleep. */
static void sample_if_running(riffle_thread *thread, bool (*interrupt)(pid_t thread))
{
    riffle_sampling *sampling = &thread->sampling;
    bool has_set_out_to_sleep = atomic_exchange(&sampling->may_sleep, false);
    int64_t before = processor_time(thread);
    if (has_set_out_to_sleep)
        sampling->awake_at = before + AWAKE_NANOSECONDS;
    if (sampling->is_due || before < sampling->awake_at)
        return;
    riffle_nap(1);
    if (processor_time(thread) <= before)
        return;
    sampling->is_being_sent = true;
    sampling->is_due = true;
    if (sampling->may_sleep || thread->state != RIFFLE_THREAD_IN_PROGRAM || !interrupt(thread->id))
        sampling->is_due = false;
    sampling->is_being_sent = false;
}

void *riffle_watchdog_run(void *state)
{
    riffle_watchdog *watchdog = state;
    riffle_baton *baton = watchdog->baton;
    for (uint64_t stalled_for = 0; !watchdog->must_end;) {
        uint64_t entries = watchdog->entries;
        bool expects_spin =
            watchdog->has_seen_spin && watchdog->has_team && stalled_for < SLOW_TICK_MICROSECONDS;
        uint32_t tick = expects_spin ? FAST_TICK_MICROSECONDS : SLOW_TICK_MICROSECONDS;
        riffle_nap(tick);
        riffle_placement_observe(&baton->placement, watchdog->entries - entries);
        riffle_thread *holder = baton->holder;
        if (watchdog->entries == entries)
            riffle_placement_release(&baton->placement, holder->handle, &holder->pin);
        stalled_for = watchdog->entries == entries && watchdog->has_team ? stalled_for + tick : 0;
        if (baton->settings->may_overlap && stalled_for >= OVERTAKE_MICROSECONDS) {
            riffle_baton_overtake(baton, holder);
            stalled_for = 0;
        } else if (stalled_for > 0 && baton->settings->interrupt) {
            sample_if_running(holder, baton->settings->interrupt);
        }
    }
    return NULL;
}

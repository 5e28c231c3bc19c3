/* Sleeps and yields. */
#include "interposer/preload/base/run.h"
#include "interposer/preload/threads/idle_pools.h"
#include "interposer/preload/threads/turns.h"
#include "interposer/preload/threads/yields.h"

#include <sched.h>
#include <unistd.h>

_Thread_local bool riffle_yields_are_skipped;

/* A runtime's own yields, such as MPI's, come as often as chance has it. They pass the baton only in a team,
 * whose other threads are soon all waiting. */
RIFFLE_EXPORT int sched_yield(void)
{
    if (riffle_yields_are_skipped && !RIFFLE_TAKES_TURNS)
        return 0;
    if (riffle_core_may_switch() || RIFFLE_TAKES_TURNS)
        riffle_idle_pools_yield();
    return RIFFLE_REAL(sched_yield)();
}
RIFFLE_OTHER_NAME(pthread_yield, sched_yield)

/* Computing takes almost none of the core's time, so a short sleep would let the others finish all their work.
 * Where the order is varied, each of their steps counts for this much of it instead. Only a thread's first
 * sleeps are cut short so, since one that polls a fixed number of times must not give up early. */
enum { NANOSECONDS_PER_STEP = 100000, MOST_HURRIED_NANOSECONDS = 500000000 };

/* A loaded machine can start a thread this late, so a shorter pause between two starts does not order them. */
enum { LATEST_START_NANOSECONDS = 50000000 };

_Thread_local bool riffle_sleeps_may_stagger;

static uint64_t steps_for(int64_t span)
{
    bool staggers = riffle_sleeps_may_stagger && span <= LATEST_START_NANOSECONDS;
    riffle_sleeps_may_stagger = false;
    static _Thread_local struct {
        uint64_t epoch;
        int64_t span;
    } hurried;
    if (hurried.epoch != riffle_run_epoch())
        hurried = (__typeof__(hurried)){riffle_run_epoch(), 0};
    if (span <= 0 || span > MOST_HURRIED_NANOSECONDS - hurried.span ||
        riffle_turns_policy() == RIFFLE_POLICY_IDENTITY)
        return 0;
    hurried.span += span;
    return staggers ? 1 : (uint64_t)(span / NANOSECONDS_PER_STEP + 1);
}

int32_t riffle_sleeps_sleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left,
                            const void *caller)
{
    if (!time || time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= RIFFLE_BILLION)
        return time ? EINVAL : EFAULT;
    riffle_turn_wait wait = {
        .block = {.what = "in a sleep", .caller = caller, .on_signal = RIFFLE_ENDS_AFTER_HANDLERS},
        .can_be_cancelled = true};
    if (flags & TIMER_ABSTIME)
        riffle_turns_limit_to(&wait, time, id);
    else
        riffle_turns_limit(&wait, riffle_nanoseconds(time));
    wait.block.most_steps = steps_for(wait.block.span);
    if (riffle_turns_wait(&wait) == ETIMEDOUT)
        return 0;
    int64_t rest = wait.block.real_end - riffle_clock_real_now();
    if (left && !(flags & TIMER_ABSTIME))
        *left = wait.block.span ? riffle_timespec(rest > 0 ? rest : 0) : *time;
    return EINTR;
}

RIFFLE_EXPORT unsigned sleep(unsigned seconds)
{
    if (RIFFLE_TAKES_TURNS) {
        struct timespec time = {seconds, 0};
        return riffle_as_errno(riffle_sleeps_sleep(CLOCK_REALTIME, 0, &time, &time, RIFFLE_CALLER))
                   ? (unsigned)time.tv_sec
                   : 0;
    }
    RIFFLE_RETURN_REAL(sleep, (seconds), seconds * RIFFLE_BILLION, false, result == 0);
}

RIFFLE_EXPORT int usleep(useconds_t microseconds)
{
    struct timespec time = riffle_timespec(microseconds * INT64_C(1000));
    if (RIFFLE_TAKES_TURNS)
        return riffle_as_errno(riffle_sleeps_sleep(CLOCK_REALTIME, 0, &time, NULL, RIFFLE_CALLER));
    RIFFLE_RETURN_REAL(usleep, (microseconds), riffle_nanoseconds(&time), false, result == 0);
}

RIFFLE_EXPORT int nanosleep(const struct timespec *time, struct timespec *left)
{
    if (RIFFLE_TAKES_TURNS)
        return riffle_as_errno(riffle_sleeps_sleep(CLOCK_REALTIME, 0, time, left, RIFFLE_CALLER));
    RIFFLE_RETURN_REAL(nanosleep, (time, left), riffle_nanoseconds(time), false, result == 0);
}

RIFFLE_EXPORT int clock_nanosleep(clockid_t id, int flags, const struct timespec *time, struct timespec *left)
{
    bool takes_turns = RIFFLE_TAKES_TURNS, is_absolute = flags & TIMER_ABSTIME;
    if (takes_turns && riffle_clock_of(id) != RIFFLE_CLOCK_PROCESSOR)
        return riffle_sleeps_sleep(id, flags, time, left, RIFFLE_CALLER);
    if (is_absolute && riffle_turns_of(RIFFLE_CALLER) == RIFFLE_TURNS_R1)
        riffle_core_let_others_run();
    riffle_real_call call = is_absolute
                                ? riffle_real_call_until(time, id, takes_turns, RIFFLE_CALLER)
                                : riffle_real_call_for(riffle_nanoseconds(time), takes_turns, RIFFLE_CALLER);
    int32_t result = RIFFLE_REAL(clock_nanosleep)(id, flags, is_absolute ? &call.deadline : time, left);
    riffle_real_call_end(&call, result == 0);
    return result;
}

/* Timers that the kernel runs: timerfd's and timer_create's. A program learns of their end from a descriptor or
 * a signal, where riffle does not see it, so the held clock catches up at the next reading. */
#include "interposer/preload/clock/waits.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/real.h"

#include <sys/timerfd.h>

/* Half for descriptors. A timer that loses its slot to another still expires on time. */
enum { SLOTS = 64 };

/* No processor clock gets this far, and the monotonic one starts farther. */
enum { MOST_PROCESSOR_SECONDS = 500000 };

/* With no lock, since a signal handler may read the clock. */
typedef struct {
    _Atomic int64_t id, real_end, slept_after, interval;
} timer_slot;

static timer_slot slots[SLOTS];
static _Atomic uint64_t absolute_slots;

static bool still_exists(uint32_t slot)
{
    struct itimerspec left;
    return slot >= SLOTS / 2 || RIFFLE_KERNEL(timerfd_gettime, slots[slot].id, &left) == 0;
}

/* True once the timer has nothing more to add. */
static bool end_wait_if_expired(uint32_t slot)
{
    timer_slot *timer = &slots[slot];
    int64_t end = timer->real_end, late = riffle_clock_real_now() - end, interval = timer->interval;
    if (end == 0 || late < 0)
        return false;
    if (!still_exists(slot))
        return true;
    riffle_clock_end_wait(
        (riffle_wait){.slept_after = timer->slept_after + (interval ? late - late % interval : 0)});
    return interval == 0;
}

void riffle_kernel_timers_end_waits(void)
{
    for (uint64_t left = absolute_slots; left; left &= left - 1) {
        uint32_t slot = (uint32_t)__builtin_ctzll(left);
        if (end_wait_if_expired(slot))
            absolute_slots &= ~(UINT64_C(1) << slot);
    }
}

/* An event loop that finds its timer early sets it again for the rest, so that is when a relative one counts.
 */
static uint32_t free_slot(int64_t id, bool is_descriptor)
{
    uint32_t slot = (uint32_t)((uint64_t)id % (SLOTS / 2)) + (is_descriptor ? 0 : SLOTS / 2);
    if (is_descriptor && slots[slot].id == id)
        end_wait_if_expired(slot);
    absolute_slots &= ~(UINT64_C(1) << slot);
    slots[slot].real_end = 0;
    return slot;
}

int riffle_kernel_timers_translate(struct itimerspec *value, int flags, int64_t id, bool is_descriptor)
{
    _Static_assert(TFD_TIMER_ABSTIME == TIMER_ABSTIME, "one flag serves both kinds of timer");
    uint32_t slot = free_slot(id, is_descriptor);
    int64_t time = riffle_nanoseconds(&value->it_value), interval = riffle_nanoseconds(&value->it_interval);
    if (time <= 0 || interval < 0)
        return flags;
    bool is_absolute = flags & TIMER_ABSTIME;
    riffle_clock clock = !is_descriptor && value->it_value.tv_sec < MOST_PROCESSOR_SECONDS
                             ? RIFFLE_CLOCK_PROCESSOR
                             : riffle_clock_near(&value->it_value);
    riffle_wait wait = is_absolute ? riffle_clock_wait_until(time, clock) : riffle_clock_wait_for(time);
    slots[slot].id = id;
    slots[slot].slept_after = wait.slept_after;
    slots[slot].interval = is_absolute && clock != RIFFLE_CLOCK_PROCESSOR ? interval : 0;
    slots[slot].real_end = riffle_clock_real_now() + wait.real_span;
    if (!is_absolute)
        return flags;
    absolute_slots |= UINT64_C(1) << slot;
    /* A time of 0 would disarm it. */
    value->it_value = riffle_timespec(wait.real_span > 0 ? wait.real_span : 1);
    return flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET);
}

RIFFLE_EXPORT int timerfd_settime(int file, int flags, const struct itimerspec *value,
                                  struct itimerspec *before)
{
    struct itimerspec real_value = *value;
    if (RIFFLE_CLOCK_IS_HELD)
        flags = riffle_kernel_timers_translate(&real_value, flags, file, true);
    return RIFFLE_REAL(timerfd_settime)(file, flags, &real_value, before);
}

RIFFLE_EXPORT int timer_settime(timer_t timer, int flags, const struct itimerspec *restrict value,
                                struct itimerspec *restrict before)
{
    struct itimerspec real_value = *value;
    if (RIFFLE_CLOCK_IS_HELD)
        flags = riffle_kernel_timers_translate(&real_value, flags, (intptr_t)timer, false);
    return RIFFLE_REAL(timer_settime)(timer, flags, &real_value, before);
}

RIFFLE_EXPORT int timer_delete(timer_t timer)
{
    free_slot((intptr_t)timer, false);
    return RIFFLE_REAL(timer_delete)(timer);
}

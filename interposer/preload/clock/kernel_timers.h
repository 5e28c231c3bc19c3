/* Timers that the kernel runs: timerfd's and timer_create's. A program learns of their end from a descriptor or
 * a signal, where riffle does not see it, so the held clock catches up at the next reading. */
#ifndef RIFFLE_CLOCK_KERNEL_TIMERS_H
#define RIFFLE_CLOCK_KERNEL_TIMERS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Call it before the kernel sets the timer with this descriptor or id. Makes an absolute `value` relative, and
 * returns the flags that then go with it. */
int riffle_kernel_timers_translate(struct itimerspec *value, int flags, int64_t id, bool is_descriptor);

/* Ends the wait of each timer that was set to a deadline and has expired. */
void riffle_kernel_timers_end_waits(void);

#endif

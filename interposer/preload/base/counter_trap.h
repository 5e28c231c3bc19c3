/* Linux can make a thread's `rdtsc` raise SIGSEGV. New threads inherit that, and so does a new program, whose
 * loader reads the counter before any handler can be there. */
#ifndef RIFFLE_BASE_COUNTER_TRAP_H
#define RIFFLE_BASE_COUNTER_TRAP_H

#include "interposer/preload/base/kernel.h"

#include <linux/prctl.h>
#include <stdbool.h>

/* For the calling thread. Returns whether the trap was set before. */
static inline bool riffle_counter_trap_set(bool is_wanted)
{
    int32_t mode = PR_TSC_ENABLE;
    RIFFLE_KERNEL(prctl, PR_GET_TSC, &mode);
    bool was_set = mode == PR_TSC_SIGSEGV;
    if (was_set != is_wanted)
        RIFFLE_KERNEL(prctl, PR_SET_TSC, is_wanted ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
    return was_set;
}

#endif

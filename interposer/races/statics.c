/* A thread that was switched out while it initialised a C++ static would keep the others waiting for ever. This
 * is a file of its own, so that a C program never links it. */
#include "interposer/abi/race_hooks.h"

int32_t __real___cxa_guard_acquire(void *guard);
void __real___cxa_guard_release(void *guard);
void __real___cxa_guard_abort(void *guard);

int32_t __wrap___cxa_guard_acquire(void *guard)
{
    int32_t must_initialise = __real___cxa_guard_acquire(guard);
    if (must_initialise)
        riffle_races_hold(1);
    return must_initialise;
}

void __wrap___cxa_guard_release(void *guard)
{
    __real___cxa_guard_release(guard);
    riffle_races_hold(-1);
}

void __wrap___cxa_guard_abort(void *guard)
{
    __real___cxa_guard_abort(guard);
    riffle_races_hold(-1);
}

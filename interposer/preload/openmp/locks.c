#include "interposer/preload/openmp/locks.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/kept_terms.h"
#include "interposer/preload/base/real.h"

#include <stdatomic.h>

static bool take(riffle_lock *lock, const riffle_member *self)
{
    uint32_t unlocked = 0;
    if (!atomic_compare_exchange_strong(lock, &unlocked, self->id))
        return false;
    riffle_detector_acquire(lock);
    return true;
}

void riffle_lock_acquire(riffle_lock *lock, const riffle_member *self, const char *what)
{
    /* A switch here would part the order in which terms are kept from the order in which they are added. */
    if (!riffle_kept_terms_are_wanted())
        riffle_core_offer();
    while (!take(lock, self))
        riffle_core_wait(lock, 0, what);
}

bool riffle_lock_try(riffle_lock *lock, const riffle_member *self)
{
    riffle_core_offer();
    if (take(lock, self))
        return true;
    riffle_core_yield();
    return false;
}

void riffle_lock_release(riffle_lock *lock)
{
    riffle_detector_release(lock);
    *lock = 0;
}
RIFFLE_ALIAS(GOMP_critical_name_end, riffle_lock_release)
RIFFLE_ALIAS(omp_unset_lock, riffle_lock_release)
RIFFLE_ALIAS(omp_unset_lock_, riffle_lock_release)

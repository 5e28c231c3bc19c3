#include "interposer/openmp/locks.h"

#include <stdatomic.h>

static bool take(riffle_lock *lock, const riffle_member *self)
{
    uint32_t unlocked = 0;
    return atomic_compare_exchange_strong(lock, &unlocked, self->id);
}

void riffle_lock_acquire(riffle_lock *lock, const riffle_member *self, const char *what)
{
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
    *lock = 0;
}

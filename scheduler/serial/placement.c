#include "scheduler/serial/baton.h"

enum { BUSY_ENTRIES = 64, TICKS_BETWEEN_RELEASES = 250 };

void riffle_placement_observe(riffle_placement *placement, uint64_t entries)
{
    placement->is_busy =
        placement->knows_allowed && entries >= BUSY_ENTRIES && ++placement->ticks % TICKS_BETWEEN_RELEASES != 0;
}

void riffle_placement_release(const riffle_placement *placement, pthread_t thread, riffle_pin *pin)
{
    if (atomic_exchange(pin, 0) != 0)
        pthread_setaffinity_np(thread, sizeof placement->allowed, &placement->allowed);
}

void riffle_placement_prepare(riffle_placement *placement, pthread_t thread, riffle_pin *pin)
{
    if (!placement->is_busy)
        placement->pin = 0;
    else if (placement->pin == 0)
        placement->pin = (uint32_t)(sched_getcpu() + 1);
    if (placement->pin == 0) {
        riffle_placement_release(placement, thread, pin);
    } else if (atomic_exchange(pin, placement->pin) != placement->pin) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(placement->pin - 1, &one);
        pthread_setaffinity_np(thread, sizeof one, &one);
    }
}

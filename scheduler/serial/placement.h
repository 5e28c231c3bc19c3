/* Passing the baton costs half as much when both threads are on one processor. So while it passes often, a
 * core's threads are pinned to the processor that they happen to be on. They are let go now and then, so that
 * runs side by side can spread out, in a long computation, and wherever the program might notice. */
#ifndef RIFFLE_SERIAL_PLACEMENT_H
#define RIFFLE_SERIAL_PLACEMENT_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    cpu_set_t allowed;
    bool knows_allowed;
    atomic_bool is_busy;
    uint32_t pin, ticks;
} riffle_placement;

/* A processor's number plus one, or 0 for a thread that is free to move. */
typedef _Atomic uint32_t riffle_pin;

void riffle_placement_start(riffle_placement *placement);

/* From the watchdog, with the number of entries into the core since its last call. */
void riffle_placement_observe(riffle_placement *placement, uint64_t entries);

/* Before waking a thread. */
void riffle_placement_prepare(riffle_placement *placement, pthread_t thread, riffle_pin *pin);
void riffle_placement_release(const riffle_placement *placement, pthread_t thread, riffle_pin *pin);

#endif

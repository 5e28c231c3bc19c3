/* Tells a spin-wait from work. A thread whose registers and stack are just as they were a while ago will do the
 * same again, until another thread changes memory. So a switch at that point replays, whenever it is seen. */
#ifndef RIFFLE_SERIAL_SPIN_H
#define RIFFLE_SERIAL_SPIN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* More than the places where a short loop can be interrupted. */
enum { RIFFLE_SPIN_SAMPLES = 32 };

typedef struct {
    uint64_t samples[RIFFLE_SPIN_SAMPLES];
    uint64_t count, standstills;
} riffle_spin_history;

/* What a thread shares with the watchdog, which interrupts it for those samples. */
typedef struct {
    riffle_spin_history history;
    atomic_bool is_due, is_being_sent; /* until the thread has taken a sample; until its signal is on the way */
    atomic_bool may_sleep;
    int64_t awake_at; /* on its own processor clock */
} riffle_sampling;

/* Adds the interrupted state to the history, and says whether it was there already. Async-signal-safe. */
bool riffle_spin_repeats(riffle_spin_history *history, const ucontext_t *context, const char *stack_top);

#endif

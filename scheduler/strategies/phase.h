/* A phase lasts from one fork or barrier to the next. Its threads stand at places 0 … count-1, in a seeded
 * order, and its strategy says when a turn ends and where to look for the next thread.
 *
 * Nothing here knows of real threads. Every choice follows from the shuffle and the calls made so far, and
 * stored tokens depend on each. */
#ifndef RIFFLE_STRATEGIES_PHASE_H
#define RIFFLE_STRATEGIES_PHASE_H

#include "scheduler/shuffle.h"

#include <stdbool.h>

/* Under any strategy a turn ends after this many offers, which is fair to a thread that another polls for. */
enum { RIFFLE_LONGEST_TURN = 1024, RIFFLE_SHORT_TURNS_PER_THREAD = 8 };

#define RIFFLE_KEEPS_TURN UINT32_MAX

typedef struct riffle_phase riffle_phase;

/* Each gives the place at which the search for the next thread starts. */
typedef struct {
    uint32_t (*at_offer)(const riffle_phase *phase); /* the running thread could go on; or RIFFLE_KEEPS_TURN */
    uint32_t (*at_stop)(const riffle_phase *phase);  /* it must wait, or has ended */
} riffle_strategy;

extern const riffle_strategy riffle_take_turns, riffle_run_ahead, riffle_at_random;

struct riffle_phase {
    const riffle_strategy *strategy;
    riffle_shuffle shuffle;
    uint32_t count;
    uint32_t current, started; /* the running thread's place, and the first that has not had a turn */
    uint64_t offers, offers_this_turn;
};

/* Draws the strategy. A policy that is not random always takes turns. */
riffle_phase riffle_phase_begin(riffle_shuffle shuffle, uint32_t count);

static inline uint32_t riffle_phase_next_in_order(const riffle_phase *phase)
{
    return phase->current + 1;
}

/* Counts an offer, and answers as the strategy's at_offer does. */
static inline uint32_t riffle_phase_offer(riffle_phase *phase)
{
    phase->offers++;
    bool is_too_long = ++phase->offers_this_turn >= RIFFLE_LONGEST_TURN;
    return is_too_long ? riffle_phase_next_in_order(phase) : phase->strategy->at_offer(phase);
}

static inline void riffle_phase_give_turn(riffle_phase *phase, uint32_t place)
{
    phase->current = place;
    phase->offers_this_turn = 0;
    if (place >= phase->started)
        phase->started = place + 1;
}

/* For strategies that switch often. A switch costs microseconds, so turns lengthen as a phase goes on. */
static inline bool riffle_phase_is_turn_over(const riffle_phase *phase)
{
    return phase->offers_this_turn * RIFFLE_SHORT_TURNS_PER_THREAD * phase->count >= phase->offers;
}

#endif

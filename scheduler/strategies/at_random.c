/* Threads take short turns, and each next one is drawn. */
#include "scheduler/strategies/phase.h"

/* It never skips a thread that has yet to start: first turns follow the policy's permutation. */
static uint32_t at_stop(const riffle_phase *phase)
{
    uint32_t place = riffle_draw_below(phase->shuffle.seed, riffle_mix(phase->shuffle.stream, phase->offers),
                                       phase->current, phase->count);
    return place < phase->started ? place : phase->started;
}

static uint32_t at_offer(const riffle_phase *phase)
{
    return riffle_phase_is_turn_over(phase) ? at_stop(phase) : RIFFLE_KEEPS_TURN;
}

const riffle_strategy riffle_at_random = {at_offer, at_stop};

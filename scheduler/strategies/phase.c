#include "scheduler/strategies/phase.h"

riffle_phase riffle_phase_begin(riffle_shuffle shuffle, uint32_t count)
{
    enum { DRAWN = 3 };
    /* What an r1 token draws from, so this list can neither grow nor change its order. */
    static const riffle_strategy *const drawn[DRAWN] = {&riffle_take_turns, &riffle_run_ahead,
                                                        &riffle_at_random};
    riffle_phase phase = {.strategy = &riffle_take_turns, .shuffle = shuffle, .count = count};
    /* No shuffle draws at index 0, so that is free for the strategy. */
    if (riffle_policy_is_random(shuffle.policy))
        phase.strategy = drawn[riffle_draw_below(shuffle.seed, shuffle.stream, 0, DRAWN)];
    return phase;
}

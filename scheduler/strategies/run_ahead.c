/* Each thread runs for as long as it can, so one may take all of a loop's chunks. */
#include "scheduler/strategies/phase.h"

static uint32_t at_offer(const riffle_phase *phase)
{
    (void)phase;
    return RIFFLE_KEEPS_TURN;
}

const riffle_strategy riffle_run_ahead = {at_offer, riffle_phase_next_in_order};

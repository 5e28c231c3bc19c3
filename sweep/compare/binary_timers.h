/* Finds the bytes of a binary output that follow the clock. */
#ifndef RIFFLE_COMPARE_BINARY_TIMERS_H
#define RIFFLE_COMPARE_BINARY_TIMERS_H

#include "sweep/compare/proof.h"
#include "sweep/model/bit_set.h"

/* `versions` has the output as each run of the experiment wrote it, or NULL. */
bit_set binary_timers_find(proof_doubts *doubts, const clock_experiment *experiment,
                           const run_output *const *versions);

#endif

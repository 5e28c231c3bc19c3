/* Plans and runs the controls: reruns of the baseline that show what follows the clock. */
#ifndef RIFFLE_SEARCH_CONTROLS_H
#define RIFFLE_SEARCH_CONTROLS_H

#include "sweep/model/options.h"
#include "sweep/model/run.h"

/* Stores each control as it ends, and goes on from those that are stored already. */
void controls_run(const sweep_options *options, const run *baseline, double timeout, uint32_t jobs);

#endif

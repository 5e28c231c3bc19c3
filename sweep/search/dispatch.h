/* Runs the rest of a sweep, side by side, and stores each run as it ends. */
#ifndef RIFFLE_SEARCH_DISPATCH_H
#define RIFFLE_SEARCH_DISPATCH_H

#include "sweep/search/probe.h"

/* Makes whichever of each configuration's runs from `begin` to before `end` are not stored yet. `began` is when
 * the budget started, on monotonic_seconds. */
void dispatch(const sweep_options *chosen, const probe_result *probed, double began, uint32_t begin,
              uint32_t end);

#endif

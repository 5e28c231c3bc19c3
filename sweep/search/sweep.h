/* Makes the runs of a sweep that follow the first ones, and stores each run as it ends. */
#ifndef RIFFLE_SEARCH_SWEEP_H
#define RIFFLE_SEARCH_SWEEP_H

#include "sweep/model/plan.h"
#include "sweep/search/subject.h"

/* Makes whichever of those runs can be made, and are not stored yet. */
bool sweep_make_runs(sweep_subject *subject, const run_ranges *ranges, problem *found);

#endif

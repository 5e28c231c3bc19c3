/* Plans the rest of a sweep, and stores each run as it ends. */
#ifndef RIFFLE_SEARCH_SWEEP_H
#define RIFFLE_SEARCH_SWEEP_H

#include "sweep/search/subject.h"

/* Makes whichever of each configuration's runs from `begin` to before `end` are not stored yet. */
bool sweep_make_runs(sweep_subject *subject, uint32_t begin, uint32_t end, problem *found);

#endif

/* The first runs of a sweep, one plain and one baseline, and what they teach about running the rest. */
#ifndef RIFFLE_SEARCH_FIRST_RUNS_H
#define RIFFLE_SEARCH_FIRST_RUNS_H

#include "sweep/search/subject.h"

/* Stores both runs and the baseline's controls, or takes those from the store. Sizes the pool by them. */
bool first_runs_make(sweep_subject *subject, problem *found);

#endif

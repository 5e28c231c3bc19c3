/* How far each tracked sum lies from its exact value, over all the runs that ended well. */
#ifndef RIFFLE_JUDGE_ACCURACY_H
#define RIFFLE_JUDGE_ACCURACY_H

#include "sweep/store/runs.h"

#include <jansson.h>

/* Appends one entry a sum to each array: the summary's, and one with each run's error in the worst slot. */
void accuracy_summarise(sweep_store *store, json_t *accumulators, json_t *series, const run_list *runs);

/* For each run, whether some sum lies outside its bound. The caller frees it. */
bool *accuracy_find_outside_bounds(sweep_store *store, const run_list *runs);

#endif

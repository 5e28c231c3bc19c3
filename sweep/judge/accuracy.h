/* How far each tracked sum lies from its exact value, over all the runs that ended well. A damaged sum is a
 * failure of the store. */
#ifndef RIFFLE_JUDGE_ACCURACY_H
#define RIFFLE_JUDGE_ACCURACY_H

#include "sweep/model/summary.h"
#include "sweep/store/runs.h"

/* Fills in the summary's sums. */
void accuracy_summarise(sweep_summary *summary, sweep_store *store, const run_list *runs);

/* For each run, whether some sum lies outside its bound. The caller frees it. */
bool *accuracy_find_outside_bounds(sweep_store *store, const run_list *runs);

#endif

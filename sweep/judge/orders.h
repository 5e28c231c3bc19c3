/* Measures the orders that the runs really took, site by site. */
#ifndef RIFFLE_JUDGE_ORDERS_H
#define RIFFLE_JUDGE_ORDERS_H

#include "entropy/measure.h"
#include "sweep/model/summary.h"
#include "sweep/store/runs.h"

/* Fills in the orders and the kernels of a summary that has its description. */
void orders_summarise(sweep_summary *summary, sweep_store *store, const run_list *runs);

order_measures orders_measure(riffle_order_set *set, riffle_config config);

#endif

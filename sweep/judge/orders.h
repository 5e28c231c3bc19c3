/* Measures the orders that the runs really took, site by site. */
#ifndef RIFFLE_JUDGE_ORDERS_H
#define RIFFLE_JUDGE_ORDERS_H

#include "entropy/measure.h"
#include "sweep/store/runs.h"

#include <jansson.h>

/* Appends one entry a site to each array: the summary's, and one with each run's code and an example order. The
 * sites that say most come first. */
void orders_summarise(sweep_store *store, json_t *orders, json_t *series, const run_list *runs);

json_t *orders_describe_set(riffle_order_set *set);

#endif

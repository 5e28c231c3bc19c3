/* --worst-order: runs the program again to keep the terms of each sum's worst slot, and stores their worst
 * order.
 */
#ifndef RIFFLE_SEARCH_WORST_ORDER_H
#define RIFFLE_SEARCH_WORST_ORDER_H

#include "sweep/search/probe.h"

#include <jansson.h>

/* `summary` is that of the sweep just stored. */
void worst_order_store(const sweep_options *options, const probe_result *first, const json_t *summary);

/* Adds what the store holds of worst orders, if anything, to a summary. */
void worst_order_summarise(json_t *summary);

#endif

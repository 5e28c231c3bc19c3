/* --worst-order: runs the program again to keep the terms of each sum's worst slot, and stores their worst
 * order.
 */
#ifndef RIFFLE_SEARCH_WORST_ORDER_H
#define RIFFLE_SEARCH_WORST_ORDER_H

#include "sweep/search/subject.h"

#include <jansson.h>

/* `summary` is that of the sweep just stored. */
void worst_order_store(sweep_subject *subject, const json_t *summary, problem *found);

/* Adds what the store holds of worst orders, if anything, to a summary. */
void worst_order_summarise(sweep_store *store, json_t *summary);

#endif

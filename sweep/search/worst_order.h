/* --worst-order: runs the program again for the terms of each sum's worst slot, and stores their worst order.
 */
#ifndef RIFFLE_SEARCH_WORST_ORDER_H
#define RIFFLE_SEARCH_WORST_ORDER_H

#include "sweep/model/summary.h"
#include "sweep/search/subject.h"

/* `summary` is that of the sweep just stored. */
void worst_order_store(sweep_subject *subject, const sweep_summary *summary, problem *found);

#endif

/* Words the orders that ran, for the report and for `riffle entropy DIR`. */
#ifndef RIFFLE_PLOTS_ORDER_WORDS_H
#define RIFFLE_PLOTS_ORDER_WORDS_H

#include "sweep/model/phrase.h"
#include "sweep/model/summary.h"

#include <stdio.h>

/* "8", or "1-256". A range of zeros is "-". */
phrase phrase_range(uint32_t fewest, uint32_t most);

/* "8 threads, 64 chunks": of all the configuration's orders, and of its first. */
phrase phrase_order_sizes(const order_summary *site, const config_orders *orders);
phrase phrase_example_size(const order_summary *site, const config_orders *orders);

/* A warning, where plain and amplified runs had different teams. Otherwise empty. */
phrase phrase_unlike_teams(const order_summary *site);

/* A table for each site. */
void orders_print(FILE *out, const sweep_summary *summary);

#endif

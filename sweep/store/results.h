/* What was made of a sweep's runs: summary.json, tolerances.json, blame.json and worst-orders/. Failures are
 * kept in the store.
 */
#ifndef RIFFLE_STORE_RESULTS_H
#define RIFFLE_STORE_RESULTS_H

#include "sweep/model/agreement.h"
#include "sweep/model/summary.h"
#include "sweep/store/store.h"

#include <stdio.h>

void store_save_summary(sweep_store *store, const sweep_summary *summary);

/* Unless `replaces`, a file that is there already stays, since its owner may have edited it. */
void store_save_proposal(sweep_store *store, const sweep_summary *summary, bool replaces);
void store_save_blame(sweep_store *store, const blame_result *blame);
void store_save_worst_orders(sweep_store *store, const worst_order_list *found);

/* Adds the stored blame and worst orders, where the sweep has them. */
void store_load_searches(sweep_store *store, sweep_summary *summary, bool wants_blame);

/* As it is stored: the blame where there is one, or else the summary. */
void results_print_json(FILE *out, const sweep_summary *summary);

/* For `riffle diff`. */
typedef struct {
    char *runs[2];
    riffle_token tokens[2];
    verdict verdict;
    char *detail, *gap; /* may be NULL */
    quantity_list quantities;
} shown_comparison;

void results_print_comparison(FILE *out, const shown_comparison *compared);

/* For `riffle entropy DIR`. */
void results_print_orders(FILE *out, const sweep_summary *summary);

/* For `riffle compare`. */
void results_print_agreement(FILE *out, const sweep_agreement *made);

#endif

/* Lists the quantities of a sweep, or of two of its runs, worst first. */
#ifndef RIFFLE_JUDGE_QUANTITIES_H
#define RIFFLE_JUDGE_QUANTITIES_H

#include "sweep/compare/compare.h"
#include "sweep/model/description.h"

/* Takes the tallies of the reference's quantities, but for those that have only timers. */
tally_list quantities_take(reference *against);

/* Takes both lists, either of which may be empty. The second is of the plain runs. */
quantity_list quantities_conclude(tally_list *amplified, tally_list *plain);

/* For a sweep that proves nothing: what never moved in it is not known to be reproducible. */
void quantities_mark_untested(quantity_list *list, const char *reason);

/* Owns all that it points to. */
typedef struct {
    verdict verdict;
    char *example, *gap; /* as in a `difference` */
    quantity_list quantities;
} run_comparison;

/* Both runs are among the sweep's `runs`, and have ended well. Each quantity gets up to `most_changes` changes.
 */
run_comparison quantities_compare_runs(sweep_store *store, const sweep_description *description,
                                       const run_list *runs, const run *first, const run *second,
                                       size_t most_changes);
void run_comparison_free(run_comparison *compared);

#endif

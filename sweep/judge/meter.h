/* Measures stored runs against one of them, quantity by quantity: one run at a time, or many together. */
#ifndef RIFFLE_JUDGE_METER_H
#define RIFFLE_JUDGE_METER_H

#include "sweep/compare/compare.h"
#include "sweep/model/description.h"

/* Must not move while it is open. */
typedef struct {
    line_filter filter;
    clock_experiment experiment;
    reference against;
    tally_list *blank; /* for each output: its tallies before any comparison */
} run_meter;

/* `standard` has ended well, and is among the sweep's `runs`. `all` are those and any others that will be
 * measured. */
void meter_open(run_meter *meter, sweep_store *store, const sweep_description *description,
                const run_list *runs, const run *standard, const run_list *all);

/* For a run that has ended well. The caller frees the result. */
difference meter_add(run_meter *meter, const run *measured);

/* What the runs added since the last call show, worst first. */
quantity_list meter_take(run_meter *meter);
void meter_close(run_meter *meter);

/* The run that the sweep compares it with, or NULL where that did not end well. */
const run *meter_standard_for(const run_list *runs, const run *measured);

/* Owns all that it points to. */
typedef struct {
    verdict verdict;
    char *example, *gap; /* as in a `difference` */
    quantity_list quantities;
} run_comparison;

/* Both runs are among the sweep's `runs`, and have ended well. Each quantity gets up to `most_changes` changes.
 */
run_comparison meter_compare_runs(sweep_store *store, const sweep_description *description,
                                  const run_list *runs, const run *first, const run *second,
                                  size_t most_changes);
void run_comparison_free(run_comparison *compared);

#endif

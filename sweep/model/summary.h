/* All that the judge has found in a stored sweep. The terminal's summary, the report, JUnit and summary.json
 * are views of it. docs/format.md explains the fields. */
#ifndef RIFFLE_MODEL_SUMMARY_H
#define RIFFLE_MODEL_SUMMARY_H

#include "sweep/model/blame.h"
#include "sweep/model/coverage.h"
#include "sweep/model/description.h"
#include "sweep/model/gate.h"
#include "sweep/model/provenance.h"
#include "sweep/model/run.h"
#include "sweep/model/worst_order.h"

/* In this file, a token with a team of 0 stands for none, and any text that is not a name may be NULL. */
typedef struct {
    riffle_config config;
    ruling ruling;
    char *detail; /* the worst example, or why it is untested */
    uint32_t runs, failures;
    uint64_t distinct, values, values_differing;
    double max_rel_error, max_abs_error;
    double digits;     /* that can be trusted */
    double confidence; /* of having seen what one schedule in twenty shows */
    riffle_token worst;
    char *first_difference, *first_difference_line; /* in the farthest run */
    uint32_t smallest_team;                         /* that gives the verdict, where teams vary; else 0 */
} config_summary;

/* A value for each of the summary's `runs`, for the figures. NaN where a run has none. */
typedef LIST(double) run_series;

typedef struct {
    riffle_config config; /* unused in the errors over all of them */
    double max_abs_error, max_ulp_error;
    bool is_within_bound;
} sum_errors;

/* A tracked sum: all the slots and checks of one name. */
typedef struct {
    char *name;
    value_type type;
    sum_errors overall;
    LIST(sum_errors) configs;

    /* The rest is of its worst value: one outside its bound, or else the one with the most ulps of error. */
    uint64_t worst_index; /* counting through all the checks */
    uint64_t worst_check, worst_slot, slots, terms;
    char *exact; /* in decimal */
    double condition, bound, ulp, worst_error, worst_ulps;
    bool is_zero;        /* the exact sum, which then has no ulps */
    bool is_plain;       /* a real sum of floats or doubles */
    char *likely_reason; /* for a value outside its bound */
    riffle_token worst;
    run_series signed_ulps;
    worst_order worst_order; /* with no `file` unless one was found */
} sum_summary;

typedef struct {
    riffle_config config;
    uint64_t orders, distinct, distinct_first;
    uint32_t fewest_items, most_items;
    double entropy_bits, displacement;
} order_measures;

typedef LIST(order_measures) order_measures_list;

typedef struct {
    uint32_t item, place;
} order_point;

/* A sample of one order of n items. */
typedef struct {
    uint32_t n;
    LIST(order_point) points;
} order_example;

/* The orders that one site took under one configuration. A team of 0 stands for none, as on a GPU. */
typedef struct {
    order_measures measures;
    uint32_t team; /* that all of them share, or else 0 */
    uint32_t smallest_team, largest_team;
    LIST(uint32_t) runs, teams; /* these three have an item for each order; the first is its run's index */
    LIST(double) codes;         /* its rank among all orders, from 0 to 1 */
    order_example example;      /* the first */
} config_orders;

/* The orders that one site really took. */
typedef struct {
    riffle_order_kind kind;
    char *site;
    uint32_t items;
    double code_bits;
    LIST(config_orders) configs; /* those that recorded any */
} order_summary;

typedef struct {
    char *name;
    uint32_t amplified; /* riffle_amplified bits */
    order_measures_list block_orders;
} kernel_summary;

/* A way to vary a GPU's work, and the baseline's launches that it reaches. */
typedef struct {
    riffle_lever lever;
    uint64_t launches;
    double share;
} lever_summary;

static inline const char *lever_name(riffle_lever lever)
{
    static const char *const names[RIFFLE_LEVERS] = {"twins", "streams", "multiprocessors", "fresh memory"};
    return names[lever];
}

typedef struct {
    riffle_config config;
    uint32_t index;
} run_label;

typedef struct {
    bool would_pass; /* the sweep drifts, and tolerances are all that it needs */
    double covering; /* one relative tolerance for all; negative where none would pass and leave a digit */
    tolerance_list proposal; /* for tolerances.json */
    string_list unused;      /* the stated entries that apply to no quantity */
} tolerance_advice;

/* Owns all that it points to, but for the description. */
typedef struct {
    const sweep_description *description;
    conclusion conclusion;
    sweep_evidence evidence;
    char *example; /* the detail of the comparison, even where something else decided */

    uint64_t total_runs;      /* how often the program was started; 0 where that was not counted */
    double confidence;        /* that of the weakest configuration among those that the sweep relies on */
    uint32_t confidence_runs; /* its runs */

    riffle_token worst; /* the farthest run that can be replayed */
    char *replay;
    riffle_token baseline; /* that it was compared with */
    sightings seen;        /* how often its configuration went as far */
    uint32_t repair_runs;  /* the clean runs of it that would show a repair with 99% confidence */
    provenance origin;
    site_coverage coverage;
    bool uses_gpu;
    char *needs_type; /* a binary file that drifts, and whose type is only guessed */
    string_list ignored;

    quantity_list quantities; /* worst first */
    tolerance_advice advice;

    LIST(config_summary) configs; /* the last is of the joint runs, where there are any */
    LIST(sum_summary) sums;
    LIST(order_summary) orders; /* those that say most come first */
    LIST(kernel_summary) kernels;
    uint64_t launches;          /* of the baseline */
    LIST(lever_summary) levers; /* those of the configurations that ran */

    LIST(run_label) runs;
    run_series rel_errors;

    blame_result *blame; /* these two may be NULL */
    gate_result *gate;
} sweep_summary;

/* Blame may have seen more than the sweep, so where there is one, it has the last word. */
const conclusion *summary_last_word(const sweep_summary *summary);

/* The command that replays that schedule, for the caller to free. */
char *summary_replay_line(const sweep_summary *summary, riffle_token token);

/* Takes it, after any blame. Its ruling replaces the sweep's, the blame's and those of the configurations. */
void summary_take_gate(sweep_summary *summary, gate_result gate);

/* NULL where that configuration recorded none there. */
const config_orders *summary_find_orders(const order_summary *site, riffle_config config);
bool summary_have_like_teams(const config_orders *a, const config_orders *b);
void config_orders_free(config_orders *orders);

/* Moves each to its sum, or says why there is none. */
void summary_take_worst_orders(sweep_summary *summary, worst_order_list *found);

void summary_free(sweep_summary *summary);

#endif

/* The gate's state, and the runs that it makes again with some sites held. */
#ifndef RIFFLE_GATE_TRIALS_H
#define RIFFLE_GATE_TRIALS_H

#include "sweep/gate/effects.h"
#include "sweep/gate/gate.h"
#include "sweep/gate/holding.h"

/* What one run did. Owns its texts. */
typedef struct {
    verdict verdict;
    bool counts; /* it has moved beyond the tolerances */
    double error;
    char *example;
    char *excess, *strict_excess; /* see effects_find_excess */
} finding_of_run;

/* One token. */
typedef struct {
    riffle_token token;
    uint32_t index;
    bool is_stored;       /* or else a hang ended its configuration first, and `whole` is all zeros */
    finding_of_run whole; /* with every site varied */
    bool is_clean;        /* it does not move with the accepted sites held */
    bool is_unholdable;   /* it moves with no site varied, as with other ranks or on a GPU */
} trial;

typedef struct {
    sweep_subject *subject;
    const sweep_summary *swept;
    const accepted_list *accepted;
    movement_gauge gauge;
    site_holder holder;
    LIST(trial) trials;
    verdict farthest; /* of the whole runs */
    double largest_error;
    gate_result result;
    sweep_evidence unaccepted;
} checking;

typedef LIST(trial *) trial_batch;

finding_of_run trials_look_at(checking *state, const run *ended);
void finding_of_run_free(finding_of_run *found);

/* One for each amplified run of the sweep, the farthest first. */
void trials_list(checking *state);

/* Whether a run with some sites held went farther than the sweep, as only its mixed teams can make it. */
bool trial_is_broken(const checking *state, const trial *tried, const finding_of_run *mixed);

/* With no site varied. It makes a run. */
bool trial_moves_anyway(checking *state, const trial *tried);
bool trial_is_unholdable(checking *state, const trial *tried);

/* Returns how far the entries that have run may go; VERDICT_REPRODUCIBLE for none. */
verdict trials_farthest_accepted(const checking *state);

/* Returns what each has shown, for the caller to free. */
finding_of_run *trials_run(checking *state, const trial_batch *batch, variation varied, size_t entry);

/* After that many runs. Notes it where the budget is the reason. */
bool trials_may_go_on(checking *state, size_t made);

#endif

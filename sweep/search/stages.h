/* Decides how many runs each configuration gets. A sweep goes in stages. Each is chosen from all the results of
 * those before it and from nothing else, so the number of jobs, an interruption and Slurm change none of them.
 * docs/planning.md has the rules. */
#ifndef RIFFLE_SEARCH_STAGES_H
#define RIFFLE_SEARCH_STAGES_H

#include "sweep/model/plan.h"
#include "sweep/search/subject.h"

/* Starts as all zeros, but for the first field. */
typedef struct {
    bool never_stops_early;               /* make all the joint runs, whatever has moved */
    run_ranges ranges;                    /* to be made now */
    uint32_t wanted[RIFFLE_CONFIG_COUNT]; /* by the end of this stage */
    uint32_t limit;                       /* --fail-fast takes a stage in steps, and this one ends here */
    bool is_decided;                      /* no further run could make the sweep pass */
    quantity_list spread;                 /* before this stage */
} sweep_stages;

/* Follows first_runs_make. True where the caller is to make the `ranges`, by sweep_make_runs or through Slurm,
 * and ask again. False, with the stages freed, once the sweep is over or has a problem. */
bool stages_next(sweep_stages *stages, sweep_subject *subject, problem *found);

#endif

/* Runs a sweep's work as Slurm job arrays. The submitter holds the sweep's directory, which the nodes share;
 * each task is `riffle task`, which joins it and skips the runs that are stored, so that any task may run
 * twice. */
#ifndef RIFFLE_SLURM_TASKS_H
#define RIFFLE_SLURM_TASKS_H

#include "sweep/execute/input.h"
#include "sweep/model/plan.h"

/* The first runs; a share of the rest; and what `blame` and --worst-order do afterwards. */
typedef enum { PHASE_PROBE, PHASE_SWEEP, PHASE_FINISH } slurm_phase;

/* A task's command is `riffle task PHASE RANGES INDEX COUNT ARGUMENTS`, with a BEGIN-END, for each
 * configuration. */
typedef struct {
    slurm_phase phase;
    run_ranges ranges;
    uint32_t index, count;
    char **arguments; /* the submitter's, from "run" or "blame" on */
} slurm_task;

/* With the directory claimed: waits for the job of a submitter that was killed, or refuses to go on beside it.
 */
bool slurm_meet_earlier_job(sweep_store *store, const sweep_options *options, problem *found);

/* Returns once every task has ended well. After a problem it cancels the job. `index` is not used. */
bool slurm_carry_out(sweep_store *store, const sweep_options *options, input_source *input, slurm_task work,
                     problem *found);

/* In a task, once it has done all its work. */
void slurm_mark_done(sweep_store *store, slurm_task done);

#endif

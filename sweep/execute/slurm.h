/* Runs a sweep's work as Slurm job arrays. The submitter holds the sweep's directory, which the nodes share;
 * each task is `riffle task`, which joins it and skips the runs that are stored, so that any task may run
 * twice. */
#ifndef RIFFLE_EXECUTE_SLURM_H
#define RIFFLE_EXECUTE_SLURM_H

#include "sweep/model/options.h"

/* The first runs; a share of the rest; and what `blame` and --worst-order do afterwards. */
typedef enum { PHASE_PROBE, PHASE_SWEEP, PHASE_FINISH } slurm_phase;

typedef struct {
    slurm_phase phase;
    uint32_t runs, index, count;
    char **arguments; /* the submitter's, from "run" or "blame" on */
} slurm_task;

/* With the directory claimed: waits for the job of a submitter that was killed, or refuses to go on beside it.
 */
void slurm_meet_earlier_job(const sweep_options *options);

/* Returns once every task has ended well. `index` is not used. */
void slurm_carry_out(const sweep_options *options, slurm_task work);

/* In a task: from its own arguments, and for when it has done all its work. */
slurm_task slurm_read_task(int32_t count, char **arguments);
void slurm_mark_done(slurm_task done);

#endif

/* Waits for a job, and says on standard error what it is waiting for. */
#ifndef RIFFLE_SLURM_WAITING_H
#define RIFFLE_SLURM_WAITING_H

#include "sweep/execute/input.h"

/* Until its tasks have ended, or all that are left are held after a failure. Then, and after any problem, the
 * job is cancelled. The store forgets a job that is gone. Returns Slurm's reason for such a hold, for the
 * caller to free, or NULL. */
char *slurm_await(const char *job, input_source *input, problem *found);

#endif

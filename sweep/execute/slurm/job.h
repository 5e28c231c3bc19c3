/* Submits, lists and cancels one job, with Slurm's commands as a site has set them up. A job is named as by
 * `sbatch --parsable`: its id, or ID;CLUSTER. A command that is slow to answer is reported meanwhile. */
#ifndef RIFFLE_SLURM_JOB_H
#define RIFFLE_SLURM_JOB_H

#include "common/base/problem.h"
#include "common/base/text.h"

enum { SLURM_REASON_SIZE = 128 };

/* The tasks that have not ended. */
typedef struct {
    uint32_t running, pending;
    uint32_t stranded;              /* of the pending: held after a failure, until someone releases them */
    char reason[SLURM_REASON_SIZE]; /* of a pending one, in Slurm's words */
    char start[32];                 /* when that is expected; may be empty */
} slurm_state;

/* No other job may have had a script of that name. Returns the job, or NULL with a problem. After an
 * interruption it may return both. */
char *slurm_submit(const string_list *options, const char *script, const char *indices, problem *found);

/* Returns NULL, or why Slurm gave no answer, for the caller to free. */
char *slurm_look(slurm_state *state, const char *job);

/* Even after an interruption. Where it fails, it tells the user how to cancel the job. */
bool slurm_cancel(const char *job);

/* As in "12 on cluster west". The caller frees it. */
char *slurm_name(const char *job);

#endif

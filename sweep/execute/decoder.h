/* A process that decodes files for riffle: a helper, or a command of --decode. Like a run, it has a keeper, so
 * that none of it outlives riffle. */
#ifndef RIFFLE_EXECUTE_DECODER_H
#define RIFFLE_EXECUTE_DECODER_H

#include "common/base/problem.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/types.h>

/* The caller sets the first two, and does not move it while it runs. */
typedef struct {
    const atomic_bool *is_cancelled;
    double patience; /* the seconds for which it may print nothing */
    FILE *output;    /* NULL unless it runs. Also ends at the end of that patience, or with the sweep */
    pid_t keeper;
    int pipe, errors, report;
    bool is_stuck;
} decoder_process;

/* `command[0]` is a path. A problem reads as in "it cannot start: ...". */
bool decoder_start(decoder_process *decoder, char *const *command, int input, problem *found);

/* Waits for its end, which is a problem unless its status is 0. The second does not wait. */
bool decoder_finish(decoder_process *decoder, problem *found);
void decoder_kill(decoder_process *decoder);

#endif

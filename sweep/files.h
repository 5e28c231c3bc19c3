/* The files that a run writes. Runs share the user's working directory, so those that write files go one at a
 * time. A private view for each run would replace this module and nothing else. */
#ifndef RIFFLE_SWEEP_FILES_H
#define RIFFLE_SWEEP_FILES_H

#include "sweep/options.h"
#include "sweep/run.h"

#include <time.h>

/* Keeps a copy of each --output file that already exists. */
void files_watch(const sweep_options *options);

/* Adds the --output files that the process wrote to the run, and puts each back as the user had it. */
void files_collect(run *into);

/* The name of some other file near the working directory that was written since then, or NULL. The caller frees
 * it. */
char *files_find_unnamed(struct timespec since);

#endif

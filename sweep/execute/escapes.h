/* Writes that get past a run's private view, as those of a statically linked program do. Such runs go one at a
 * time. */
#ifndef RIFFLE_EXECUTE_ESCAPES_H
#define RIFFLE_EXECUTE_ESCAPES_H

#include "sweep/cli/options.h"
#include "sweep/store/run.h"

#include <time.h>

/* Keeps a copy of each --output file that already exists. */
void escapes_watch(const sweep_options *options);

/* Adds the --output files that the process wrote in place to the run, and puts each back as the user had it. */
void escapes_collect(run *into);
bool escapes_were_collected(void);

/* The name of some other file near the working directory that was written since then, or NULL. The caller frees
 * it. */
char *escapes_find_unnamed(struct timespec since);

#endif

/* origin.json: the options and the files that a sweep's runs came from, so that --resume never mixes two
 * sweeps. */
#ifndef RIFFLE_STORE_ORIGIN_H
#define RIFFLE_STORE_ORIGIN_H

#include "sweep/model/options.h"
#include "sweep/store/run.h"

/* With the files that the command names, and standard input where that is one. */
json_t *origin_make(const sweep_options *options, const json_t *description);

/* Adds the programs and libraries that the run has loaded to the stored origin, and drops the files that it has
 * written. */
void origin_note_run(const run *ended);

/* NULL, or what has changed since `stored`. The caller frees it. */
char *origin_find_change(const json_t *stored, const json_t *now);

#endif

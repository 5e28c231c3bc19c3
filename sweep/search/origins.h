/* Identifies the files that a run came from. */
#ifndef RIFFLE_SEARCH_ORIGINS_H
#define RIFFLE_SEARCH_ORIGINS_H

#include "sweep/model/provenance.h"
#include "sweep/model/run.h"

/* Of a baseline that has just ended: its binaries, the files that it has read or that the command names, and
 * standard input where that is a file. The caller frees it. */
provenance provenance_find(char *const *command, const run *ended);

/* What a replay line knows a file by: its build id, or else its digest. NULL where it cannot be read. The
 * caller frees it. */
char *provenance_identify(const char *path);

#endif

/* Which output of one run goes with which of another. A file's name may hold a date, a process id or the team
 * size. */
#ifndef RIFFLE_COMPARE_PAIRING_H
#define RIFFLE_COMPARE_PAIRING_H

#include "sweep/store/run.h"

/* The output of that name or else, for a file, the only one whose name differs just in its digits. NULL for
 * neither. */
const run_output *pairing_find_alike(const run *among, const run_output *like);

/* The same, but a name may differ only in the runs' team sizes unless `names_vary`. */
const run_output *pairing_find(const run *among, const run *owner, const run_output *like, bool names_vary);

#endif

/* `riffle blame`'s findings, from a sweep that has just been stored. docs/format.md lists the fields. */
#ifndef RIFFLE_BLAME_BLAME_H
#define RIFFLE_BLAME_BLAME_H

#include "sweep/judge/summary.h"
#include "sweep/search/probe.h"

/* `deadline` is on monotonic_seconds. */
json_t *blame_make(const sweep_options *options, const probe_result *first, const sweep_summary *swept,
                   double deadline);

void blame_print(const json_t *blame, const char *report_path);

#endif

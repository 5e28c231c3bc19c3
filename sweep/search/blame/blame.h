/* `riffle blame`'s findings, from a sweep that has just been stored. docs/format.md lists the fields. */
#ifndef RIFFLE_BLAME_BLAME_H
#define RIFFLE_BLAME_BLAME_H

#include "sweep/judge/summary.h"
#include "sweep/search/subject.h"

json_t *blame_make(sweep_subject *subject, const sweep_summary *swept, problem *found);

void blame_print(const json_t *blame, const char *report_path);

#endif

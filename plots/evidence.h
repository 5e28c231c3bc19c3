/* The part of the report that lets a colleague rerun a finding: the build, the inputs and both schedules. */
#ifndef RIFFLE_PLOTS_EVIDENCE_H
#define RIFFLE_PLOTS_EVIDENCE_H

#include "sweep/model/summary.h"

#include <stdio.h>

/* Writes nothing for a sweep that has recorded none. */
void evidence_write(FILE *page, const sweep_summary *summary);

#endif

/* The parts of the report that say where and why: culprits, and witnesses of races. */
#ifndef RIFFLE_PLOTS_CAUSES_H
#define RIFFLE_PLOTS_CAUSES_H

#include "sweep/model/summary.h"

#include <stdio.h>

/* Writes nothing for a summary that has neither. */
void causes_write(FILE *page, const sweep_summary *summary);

#endif

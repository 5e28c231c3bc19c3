/* Goes through the functions of one parsed file. */
#ifndef RIFFLE_SCAN_ANALYSIS_H
#define RIFFLE_SCAN_ANALYSIS_H

#include "interposer/compile/scan/results.h"
#include "interposer/compile/scan/rewrite.h"

/* With a plan, it adds the loops to that and checks no rule. */
void analysis_run(scan_results *into, rewrite_plan *plan, unit *parsed, bool has_strict_aliasing);

#endif

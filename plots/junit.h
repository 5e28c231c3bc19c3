/* A summary as JUnit XML: a test for each configuration, and after `riffle blame` one for each culprit. */
#ifndef RIFFLE_PLOTS_JUNIT_H
#define RIFFLE_PLOTS_JUNIT_H

#include "sweep/model/summary.h"

#include <stdio.h>

void junit_write(FILE *out, const sweep_summary *summary);

#endif

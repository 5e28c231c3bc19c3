/* The report: one HTML page that needs no other file, no script and no network. */
#ifndef RIFFLE_PLOTS_REPORT_H
#define RIFFLE_PLOTS_REPORT_H

#include "sweep/model/summary.h"

#include <stdio.h>

/* Returns NULL, or why the page lacks some figure. */
const char *report_write(FILE *page, const sweep_summary *summary);

#endif

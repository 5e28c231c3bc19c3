/* The summary on one screen. */
#ifndef RIFFLE_PLOTS_TERMINAL_H
#define RIFFLE_PLOTS_TERMINAL_H

#include "sweep/model/summary.h"

/* Prints the blame where there is one, or else the sweep. `report_path` is NULL where no report was written. */
void terminal_print(const sweep_summary *summary, const char *report_path);

#endif

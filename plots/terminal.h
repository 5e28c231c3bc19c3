/* The summary on one screen. */
#ifndef RIFFLE_PLOTS_TERMINAL_H
#define RIFFLE_PLOTS_TERMINAL_H

#include "sweep/model/summary.h"

/* Prints the blame where there is one, or else the sweep. `folder` ends with a slash, and is NULL where the
 * sweep was not kept. */
void terminal_print(const sweep_summary *summary, const char *folder);

/* The verdict that starts a first line, with its colon. */
void terminal_print_ruling(ruling made);

#endif

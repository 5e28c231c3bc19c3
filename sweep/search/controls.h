/* Plans and runs the controls: reruns of the baseline that show what follows the clock. */
#ifndef RIFFLE_SEARCH_CONTROLS_H
#define RIFFLE_SEARCH_CONTROLS_H

#include "sweep/search/subject.h"

/* Stores each control as it ends, and goes on from those that are stored already. */
void controls_run(sweep_subject *subject, problem *found);

/* Runs only the first of them, for a baseline that ended well. True if two runs of one schedule differ. */
bool controls_show_chance(sweep_subject *subject, problem *found);

#endif

/* Under --watch heap, finds the blocks that have a part for each thread, such as partial sums. They are no
 * results, since a correct program may fill them differently under each schedule. */
#ifndef RIFFLE_SEARCH_TEAM_BUFFERS_H
#define RIFFLE_SEARCH_TEAM_BUFFERS_H

#include "sweep/search/subject.h"

/* Reruns the baseline, which is not stored yet, with another team. Lists such blocks in its `team_buffers`, and
 * drops them from it and from the first plain run. */
void team_buffers_find(sweep_subject *subject, run *baseline, problem *found);

#endif

/* What has become of each accepted entry. It is varied alone, which says whether it still shows, and whether it
 * goes farther than its own verdict. */
#ifndef RIFFLE_GATE_ENTRIES_H
#define RIFFLE_GATE_ENTRIES_H

#include "sweep/gate/trials.h"

gate_finding entries_judge(checking *state, size_t index);

/* Which pairs of some racing lines are witnessed depends on the seed, so any pair of accepted lines passes. */
bool entries_accept_race(const accepted_list *accepted, const race *witnessed);

#endif

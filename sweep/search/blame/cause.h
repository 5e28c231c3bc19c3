/* Says why a culprit moves the result, as far as the evidence goes. docs/blame.md gives the rules. */
#ifndef RIFFLE_BLAME_CAUSE_H
#define RIFFLE_BLAME_CAUSE_H

#include "sweep/model/blame.h"
#include "sweep/search/blame/bisect.h"

/* Fills in all but the culprit's site and its partners, for one site of the group. */
void cause_find(culprit *into, const searching *state, const culprit_group *group, size_t site);

#endif

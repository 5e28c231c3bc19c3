/* The state of a search, and the bisection that each of its stages uses. */
#ifndef RIFFLE_BLAME_BISECT_H
#define RIFFLE_BLAME_BISECT_H

#include "sweep/search/blame/search.h"

/* Where runs of one schedule differ, a set is cleared only after this many runs. */
enum { NOISY_ATTEMPTS = 4 };

typedef struct {
    const search_plan *plan;
    const observations *observed;
    search_result found;
    bit_set tied;
    riffle_token token;
} searching;

/* Adds as few of the sites still in question as make `holds` true: each is the last of the shortest prefix that
 * does. False, with nothing added, where all of them together do not. */
bool bisect_grow(searching *state, bit_set *chosen, bool (*holds)(searching *, const bit_set *));

/* Takes the group's sets. */
void bisect_accuse(searching *state, culprit_group group);

#endif

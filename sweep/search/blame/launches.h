/* Blame for work on a GPU, by the levers that need no PTX. */
#ifndef RIFFLE_BLAME_LAUNCHES_H
#define RIFFLE_BLAME_LAUNCHES_H

#include "sweep/search/blame/search.h"
#include "sweep/symbols/launch_origin.h"

/* repeats.c. One run repeats each kind of launch on restored memory. */
void repeats_run(searching *state);

/* Whether one varied that has no twin, so that no run can hold it still; or that Python launches, so that
 * none is spent on trying. */
bool repeats_show_lasting_noise(const searching *state);

/* Accuses those that varied. Returns whether there were any. */
bool repeats_accuse(searching *state);

/* As cause_find, for a kernel that they accused. False where they leave its cause open. */
bool repeats_find_cause(culprit *into, const searching *state, const culprit_group *group, size_t site);

/* Adds what the repeats know to a culprit that the search has found. */
void repeats_describe(culprit *found, const searching *state, uint64_t kernel);

/* multiprocessors.c. Accuses the launches that change, with their results, on a smaller GPU. */
void multiprocessors_accuse(searching *state);

/* streams.c. Accuses the work that something should have waited for. */
void streams_accuse(searching *state);

/* launch_culprits.c */

/* Takes the origin's stack and operation, and gives the culprit a line if it has none. */
void launch_culprit_place(culprit *found, launch_origin *origin);

/* Says how far it moves the result. It has its cause and its token. */
void launch_culprit_take_outcome(culprit *found, outcome shown);

/* Takes the origin. `found` has its kind, its cause, its confidence and its token, and texts that are not its
 * own. One line's one operation is one culprit, however many kernels it launches. */
void launch_culprit_add(searching *state, culprit found, launch_origin origin, const char *kernel,
                        outcome shown);

#endif

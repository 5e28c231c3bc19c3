/* The accepted.json that blame proposes. */
#ifndef RIFFLE_GATE_PROPOSAL_H
#define RIFFLE_GATE_PROPOSAL_H

#include "sweep/model/summary.h"
#include "sweep/search/subject.h"

/* Every culprit and race, and effects that cover them. Where the sweep has too few runs that moved, it makes a
 * few more, and counts them in the blame. The entries of `given` stay, with their reasons. The caller frees it.
 */
accepted_list gate_propose(sweep_subject *subject, const sweep_summary *swept, blame_result *blame,
                           const accepted_list *given, problem *found);

#endif

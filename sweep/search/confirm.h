/* Two kinds of run may differ from the baseline through no fault of the program's order. A trial may have met
 * what earlier trials left in its process. And a kernel that `riffle cc` has not seen may read a raw index
 * beside a macro, which any permutation breaks. Their differences count only once they are confirmed. */
#ifndef RIFFLE_SEARCH_CONFIRM_H
#define RIFFLE_SEARCH_CONFIRM_H

#include "sweep/judge/findings.h"
#include "sweep/model/plan.h"
#include "sweep/search/subject.h"

/* Settles the stored runs in those ranges. */
bool confirm_differences(sweep_subject *subject, const run_ranges *ranges, problem *found);

#endif

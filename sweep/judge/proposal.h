/* Proposes a tolerance for each quantity, under which another sweep of the same program should pass. */
#ifndef RIFFLE_JUDGE_PROPOSAL_H
#define RIFFLE_JUDGE_PROPOSAL_H

#include "sweep/model/tolerances.h"

/* Where tolerances were given, the proposal is those, changed only for the quantities that exceed them. `given`
 * may be NULL. */
tolerance_list proposal_make(const quantity_list *quantities, const tolerance_list *given);

#endif

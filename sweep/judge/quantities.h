/* Lists the quantities of a sweep, worst first. */
#ifndef RIFFLE_JUDGE_QUANTITIES_H
#define RIFFLE_JUDGE_QUANTITIES_H

#include "sweep/compare/compare.h"

/* Takes the tallies of the reference's quantities, but for those that have only timers. */
tally_list quantities_take(reference *against);

/* Takes both lists, either of which may be empty. The second is of the plain runs. */
quantity_list quantities_conclude(tally_list *amplified, tally_list *plain);

/* For a sweep that proves nothing: what never moved in it is not known to be reproducible. */
void quantities_mark_untested(quantity_list *list, const char *caveat);

#endif

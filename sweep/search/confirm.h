/* Two kinds of run may differ from the baseline through no fault of the program's order. A trial may have met
 * what earlier trials left in its process. And a kernel that `riffle cc` has not seen may read a raw index
 * beside a macro, which any permutation breaks. Their differences count only once they are confirmed. */
#ifndef RIFFLE_SEARCH_CONFIRM_H
#define RIFFLE_SEARCH_CONFIRM_H

#include "sweep/search/subject.h"

/* Two errors that chance alone sets apart, such as the largest of many and a single one, lie within this. */
#define CHANCE_FACTOR 16.0

/* Settles each configuration's stored runs from `begin` to before `end`. */
bool confirm_differences(sweep_subject *subject, uint32_t begin, uint32_t end, problem *found);

#endif

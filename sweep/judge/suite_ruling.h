/* The one rule for a suite's verdict. It is the worst of its tests' findings. With none, a gap that is left
 * makes it untested, and so does having tested nothing. */
#ifndef RIFFLE_JUDGE_SUITE_RULING_H
#define RIFFLE_JUDGE_SUITE_RULING_H

#include "sweep/model/suite.h"

/* From its description and its tests. It also says why any test was left out. */
void suite_ruling_make(suite_summary *suite);

#endif

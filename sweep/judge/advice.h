/* Which tolerances a sweep would need. */
#ifndef RIFFLE_JUDGE_ADVICE_H
#define RIFFLE_JUDGE_ADVICE_H

#include "sweep/judge/ruling.h"
#include "sweep/model/summary.h"

/* For a summary that has all the rest. */
tolerance_advice advice_make(const sweep_summary *summary, allowances allowed);

#endif

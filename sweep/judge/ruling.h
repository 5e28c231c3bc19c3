/* The one rule that turns all that a sweep or a blame has seen into a verdict and an exit status. */
#ifndef RIFFLE_JUDGE_RULING_H
#define RIFFLE_JUDGE_RULING_H

#include "sweep/model/verdict.h"

/* What does not count against the program. */
typedef struct {
    bool gaps, races, sums_outside_bounds;
} allowances;

ruling ruling_make(sweep_evidence seen, allowances allowed);

/* By the differences between runs alone. */
ruling ruling_by_comparison(verdict compared, bool exceeds_tolerance);

int32_t ruling_exit_status(ruling made);

#endif

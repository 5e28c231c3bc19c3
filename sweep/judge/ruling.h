/* The one rule that turns all that a sweep or a blame has seen into a verdict and an exit status. */
#ifndef RIFFLE_JUDGE_RULING_H
#define RIFFLE_JUDGE_RULING_H

#include "sweep/compare/compare.h"

#include <stdlib.h>

typedef struct {
    verdict compared;       /* the farthest that runs differ; VERDICT_UNTESTED where they prove nothing */
    bool exceeds_tolerance; /* some difference does */
    bool leaves_bound;      /* some tracked sum does */
    bool has_race, has_gap;
} sweep_evidence;

/* What does not count against the program. */
typedef struct {
    bool gaps, races, sums_outside_bounds;
} allowances;

/* What decided a ruling. */
typedef enum { GROUND_COMPARISON, GROUND_BOUND, GROUND_RACE, GROUND_GAP } ruling_ground;

typedef struct {
    verdict verdict;
    bool is_tolerated; /* it drifts, and passes */
    ruling_ground ground;
} ruling;

ruling ruling_make(sweep_evidence seen, allowances allowed);
int32_t ruling_exit_status(ruling made);
const char *ruling_ground_name(ruling_ground ground);

#endif

/* What a sweep or a blame comes to. sweep/judge/ruling.h has the rule that decides it. */
#ifndef RIFFLE_MODEL_VERDICT_H
#define RIFFLE_MODEL_VERDICT_H

#include "sweep/model/race.h"

/* The first four rank from mildest to worst. */
typedef enum {
    VERDICT_REPRODUCIBLE,
    VERDICT_DRIFTS,
    VERDICT_DIVERGES,
    VERDICT_FAILS,
    VERDICT_UNTESTED
} verdict;

const char *verdict_name(verdict verdict);

/* All that a ruling is made from. A gap is an order that was not varied, or a result that was not read. */
typedef struct {
    verdict compared;       /* the farthest that runs differ; VERDICT_UNTESTED where they prove nothing */
    bool exceeds_tolerance; /* some difference does */
    bool leaves_bound;      /* some tracked sum does */
    bool has_race, has_gap;
} sweep_evidence;

/* What decided a ruling. The last two come from --accept, and the first of them passes whatever its verdict. */
typedef enum {
    GROUND_COMPARISON,
    GROUND_BOUND,
    GROUND_RACE,
    GROUND_GAP,
    GROUND_ACCEPTED,
    GROUND_NEW,
    GROUNDS
} ruling_ground;

typedef struct {
    verdict verdict;
    bool is_tolerated; /* it drifts, and passes */
    ruling_ground ground;
} ruling;

const char *ruling_ground_name(ruling_ground ground);
bool ruling_passes(ruling made);

/* In a sentence. NULL where runs that were compared prove nothing, since that has many reasons. */
const char *ruling_meaning(ruling made);

/* The part that a sweep's summary and a blame have in common. Owns all that it points to. */
typedef struct {
    ruling ruling;
    char *detail; /* the worst example, or why it is untested; may be NULL */
    bool is_complete;
    string_list gaps;
    string_list not_tested; /* with the gaps at its end */
    string_list notes;
    race_list races; /* in a blame, those outside the culprits */
} conclusion;

void conclusion_free(conclusion *reached);

#endif

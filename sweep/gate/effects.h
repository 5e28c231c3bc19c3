/* The effects of accepted findings: whether a run keeps within them, and which ones a program needs. */
#ifndef RIFFLE_GATE_EFFECTS_H
#define RIFFLE_GATE_EFFECTS_H

#include "sweep/gate/movement.h"
#include "sweep/model/accepted.h"

/* The first thing that the run does and may not, for the caller to free; or NULL. `test` may be NULL. Where
 * `is_strict`, a quantity that no effect names gets only its last printed digit. */
char *effects_find_excess(const accepted_list *accepted, const char *test, const movement *moved,
                          bool is_strict);

bool effects_allow_failure(const accepted_list *accepted, const char *test, const char *failure);

typedef struct {
    char *output, *name;
    uint32_t divergences;
    double max_scaled_error, max_abs_error; /* of its drifts */
} quantity_record;

/* What some runs have done. Starts as all zeros. */
typedef struct {
    MAP(quantity_record) quantities;
    string_list failures;
    uint32_t diverging_runs;
    bool has_garbage; /* from uninitialised memory, so that no error of a drift bounds the next */
} effect_survey;

void effects_survey(effect_survey *survey, const movement *moved);

/* Adds effects that cover it with a margin, and frees it. */
void effects_propose(accepted_list *proposal, effect_survey *survey, const char *test);

#endif

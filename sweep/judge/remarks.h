/* What a sweep says beside its verdict: what it left out, what it could not reach, and how to read its figures.
 */
#ifndef RIFFLE_JUDGE_REMARKS_H
#define RIFFLE_JUDGE_REMARKS_H

#include "sweep/judge/findings.h"

/* `same_schedule` is how a second run of the reference's own schedule differed from it. */
void remarks_add_for_reference(sweep_findings *findings, const sweep_description *description,
                               const reference *against, verdict same_schedule);

/* Once the verdict is reached. */
void remarks_add_for_runs(sweep_findings *findings, const sweep_description *description, const run_list *runs);

#endif

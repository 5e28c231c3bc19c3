/* The summary of the open store, made from its files alone. docs/format.md lists the fields. */
#ifndef RIFFLE_JUDGE_SUMMARY_H
#define RIFFLE_JUDGE_SUMMARY_H

#include "sweep/judge/ruling.h"
#include "sweep/model/description.h"

#include <jansson.h>

typedef struct {
    json_t *summary;
    json_t *series; /* a value for each run, for the figures: see plots/report.h */
    sweep_evidence evidence;
    allowances allowed;
} sweep_summary;

sweep_summary summary_make(sweep_store *store, const sweep_description *description);

/* Sets the verdict of a summary or a blame, and all that goes with it. `judged` has its `gaps` already, and the
 * `detail` of its comparison. */
void summary_state_ruling(json_t *judged, ruling made);

/* These two read a summary, a blame, or a part of either that has a verdict. */
verdict summary_verdict(const json_t *judged);
int32_t summary_exit_status(const json_t *judged);
void summary_free(sweep_summary *summary);

#endif

/* The summary of the open store, made from its files alone. docs/format.md lists the fields. */
#ifndef RIFFLE_JUDGE_SUMMARY_H
#define RIFFLE_JUDGE_SUMMARY_H

#include "sweep/judge/ruling.h"

#include <jansson.h>

typedef struct {
    json_t *summary;
    json_t *series; /* a value for each run, for the figures: see plots/report.h */
    sweep_evidence evidence;
    allowances allowed;
} sweep_summary;

/* Takes `stored`, the contents of sweep.json. `verifies` rereads every object, for a sweep that this process
 * did not just write. */
sweep_summary summary_make(json_t *stored, bool verifies);

/* Sets the verdict of a summary or a blame, and all that goes with it. `judged` has its `gaps` already, and the
 * `detail` of its comparison. */
void summary_state_ruling(json_t *judged, ruling made);

/* These two read a summary, a blame, or a part of either that has a verdict. */
verdict summary_verdict(const json_t *judged);
int32_t summary_exit_status(const json_t *judged);
void summary_free(sweep_summary *summary);

#endif

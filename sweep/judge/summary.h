/* The summary of the open store, made from its files alone. docs/format.md lists the fields. */
#ifndef RIFFLE_JUDGE_SUMMARY_H
#define RIFFLE_JUDGE_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    json_t *summary;
    json_t *series; /* a value for each run, for the figures: see plots/report.h */
} sweep_summary;

/* Takes `stored`, the contents of sweep.json. `verifies` rereads every object, for a sweep that this process
 * did not just write. */
sweep_summary summary_make(json_t *stored, bool verifies);

/* From the verdict of a summary, or of a blame. */
int32_t summary_exit_status(const json_t *judged);
void summary_free(sweep_summary *summary);

#endif

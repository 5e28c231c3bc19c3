/* What a summary says of --watch: what it left out, and where a pass rests on so little that it would help. */
#ifndef RIFFLE_JUDGE_WATCH_REMARKS_H
#define RIFFLE_JUDGE_WATCH_REMARKS_H

#include "sweep/judge/findings.h"

/* Call it once the verdict is known. */
void watch_remarks_add(sweep_findings *findings, const sweep_description *description, const run_list *runs);

#endif

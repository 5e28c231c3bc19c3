/* The one rule for how long a run may take, and for when its failure is believed. */
#ifndef RIFFLE_EXECUTE_RETRY_H
#define RIFFLE_EXECUTE_RETRY_H

#include "sweep/execute/request.h"

/* In the order in which they follow each other. */
typedef enum { TRY_FIRST, TRY_ALONE, TRY_WITH_OVERLAP, TRY_NO_MORE } try_kind;

/* For each run of the request; 0 for no limit. */
double retry_timeout(const run_request *request, try_kind kind);

/* What follows a try of that kind, whose process ended in this run. `request` is the try's own. */
try_kind retry_choose(const run_request *request, try_kind kind, const run *ended);

/* Draws the conclusions from a run that was made `again` in place of a `doubted` one. */
void retry_conclude(tested_program *program, run *again, const run *doubted);

/* Says in a run, made in a process of its own, that it did not repeat `what` a trial had shown. On the CPU that
 * clears the program. A GPU does not replay, so there it is a gap. */
void retry_note_unrepeated(run *alone, const char *what);

#endif

/* Does a suite's jobs, each in a forked process, so that its memory goes with it and no test can harm another.
 */
#ifndef RIFFLE_CLI_SUITE_WORKERS_H
#define RIFFLE_CLI_SUITE_WORKERS_H

#include "sweep/cli/session.h"
#include "sweep/suite/project.h"

/* Of the tests whose place in the list leaves `share` when divided by `shares`. It goes on from their stored
 * results, and stores the new ones. `tests` is left with what choosing among them takes. */
void suite_workers_run(sweep_session *suite, const test_project *project, test_result_list *tests,
                       uint32_t share, uint32_t shares);

#endif

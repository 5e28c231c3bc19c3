/* Sweeps one test of a suite, as `riffle run --self-checking` would, but in the suite's pool. */
#ifndef RIFFLE_CLI_SUITE_SWEEP_H
#define RIFFLE_CLI_SUITE_SWEEP_H

#include "sweep/cli/session.h"
#include "sweep/suite/agenda.h"
#include "sweep/suite/project.h"
#include "sweep/suite/shared_pool.h"

/* For a process of its own, which a problem ends. */
void suite_sweep_test(test_result *result, const sweep_session *suite, const test_project *project,
                      pool_member *member, const suite_job *job);

/* A key of what --resume may change about how a sweep is judged. */
uint64_t suite_sweep_rules(const sweep_session *suite);

#endif

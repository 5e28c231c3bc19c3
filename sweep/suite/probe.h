/* The first run of a test, which says whether it is worth a sweep. It is the baseline, since a plain run shows
 * neither the sites nor what a larger machine would do. A test that passes costs no other. */
#ifndef RIFFLE_SUITE_PROBE_H
#define RIFFLE_SUITE_PROBE_H

#include "sweep/suite/project.h"
#include "sweep/suite/shared_pool.h"

/* `member` has the test, and the profile of `result`. False only where riffle itself is interrupted, or cannot
 * write. */
bool probe_test(test_result *result, const test_project *project, pool_member *member,
                const sweep_options *options, sweep_store *store, problem *found);

/* Whether that baseline had any order for riffle to vary, or any that riffle could not reach. */
bool probe_is_parallel(const run *baseline);

#endif

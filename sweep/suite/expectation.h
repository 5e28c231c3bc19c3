/* Judges a run of a test as CTest would: by WILL_FAIL, SKIP_RETURN_CODE and the three kinds of pattern. */
#ifndef RIFFLE_SUITE_EXPECTATION_H
#define RIFFLE_SUITE_EXPECTATION_H

#include "sweep/execute/request.h"
#include "sweep/store/store.h"
#include "sweep/store/test_lists.h"

/* The status of a test that could not begin, which no expectation makes a pass. */
enum { EXIT_FIXTURE_FAILS = 123 };

/* Changes the outcome and the message. A run that skips itself is RUN_REFUSED, so that it counts for nothing.
 * A crash or a hang stays a failure. Safe from several threads. */
void expectation_judge(run_result *ended, const listed_test *test, sweep_store *store);

/* CMake's pattern as a POSIX extended one. The caller frees it. */
char *expectation_translate(const char *pattern);

#endif

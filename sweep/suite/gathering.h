/* Joins what the tests' own directories hold into the suite's: one gate.json, coverage.json and accepted.json.
 * It reads one test at a time. Failures are kept in the store. */
#ifndef RIFFLE_SUITE_GATHERING_H
#define RIFFLE_SUITE_GATHERING_H

#include "sweep/model/suite.h"
#include "sweep/store/store.h"

void gathering_store(sweep_store *store, const test_result_list *tests, const sweep_options *options,
                     const accepted_list *given);

#endif

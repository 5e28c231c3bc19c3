/* CTest reports its progress on standard output, with times, and in the order in which tests end. That is no
 * result. What the tests printed is compared in CTest's log. */
#ifndef RIFFLE_EXECUTE_CTEST_REPORT_H
#define RIFFLE_EXECUTE_CTEST_REPORT_H

#include "sweep/store/objects.h"

/* Takes those lines out of the run's standard output, if such a log is among its outputs. */
void ctest_report_set_aside(run *into, sweep_store *store);

#endif

/* A suite for a CI system: JUnit XML with a case for each test, and SARIF with a result for each culprit. */
#ifndef RIFFLE_PLOTS_SUITE_FILES_H
#define RIFFLE_PLOTS_SUITE_FILES_H

#include "sweep/model/suite.h"

#include <stdio.h>

void suite_write_junit(FILE *out, const suite_summary *suite);
void suite_write_sarif(FILE *out, const suite_summary *suite);

#endif

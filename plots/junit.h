/* A summary as JUnit XML: a test for each configuration, and after `riffle blame` one for each culprit. */
#ifndef RIFFLE_PLOTS_JUNIT_H
#define RIFFLE_PLOTS_JUNIT_H

#include <jansson.h>
#include <stdio.h>

void junit_write(FILE *out, const json_t *summary);

#endif

/* A suite's one table, on the terminal and as a page. */
#ifndef RIFFLE_PLOTS_SUITE_VIEWS_H
#define RIFFLE_PLOTS_SUITE_VIEWS_H

#include "sweep/model/suite.h"

#include <stdio.h>

/* `folder` ends with a slash, and is NULL where no report was written. */
void suite_print(const suite_summary *suite, const char *folder);
void suite_write_html(FILE *page, const suite_summary *suite);

#endif

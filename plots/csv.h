/* A table with a row for each run and quantity, as RFC 4180 has it. docs/format.md lists the columns. */
#ifndef RIFFLE_PLOTS_CSV_H
#define RIFFLE_PLOTS_CSV_H

#include "sweep/model/quantity.h"
#include "sweep/model/run.h"

#include <stdio.h>

void csv_write_header(FILE *out);

/* `measured` is what that run alone shows, with its first change. */
void csv_write_row(FILE *out, const run *of, const quantity *measured);

/* For a run that has no results, or none to be compared with. */
void csv_write_empty_row(FILE *out, const run *of, verdict reached, const char *why);

#endif

/* What a sweep tells its user on standard error while it runs: how long it will take, and what it has found so
 * far. None of it changes which runs are made. */
#ifndef RIFFLE_SEARCH_BULLETIN_H
#define RIFFLE_SEARCH_BULLETIN_H

#include "sweep/search/subject.h"

/* Once the first plain run has ended, if it took long. */
void bulletin_forecast(sweep_subject *subject);

/* These two enclose the making of that many runs, which keep one core busy for that long. */
void bulletin_begin_runs(sweep_subject *subject, uint32_t runs, double core_seconds);
void bulletin_end_runs(sweep_subject *subject);

/* After runs were stored. Now and then it judges them all, and names each configuration that got worse. */
void bulletin_show_findings(sweep_subject *subject);

#endif

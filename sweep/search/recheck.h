/* Before runs join those that another process has stored, the baseline is run again. That shows what no digest
 * of a file can: another environment, an input that the program finds by itself, or another kind of node. */
#ifndef RIFFLE_SEARCH_RECHECK_H
#define RIFFLE_SEARCH_RECHECK_H

#include "sweep/search/subject.h"

/* NULL, or how a result that was steady in the stored runs has changed; NULL too after a problem. Stores no
 * run. The caller frees it. */
char *recheck_find_change(const sweep_subject *subject, problem *found);

#endif

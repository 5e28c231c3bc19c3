/* Searches a stored sweep's program for its culprits, and names them, their causes and the cleared sites. */
#ifndef RIFFLE_BLAME_BLAME_H
#define RIFFLE_BLAME_BLAME_H

#include "sweep/model/summary.h"
#include "sweep/search/subject.h"

/* Before the sweep: makes its first run on a smaller GPU, and keeps what blame would otherwise run that again
 * for. */
void blame_prepare(sweep_subject *subject, problem *found);

/* Hears of each culprit as it is found, perhaps with only its site; and again once it has its evidence. */
typedef void culprit_listener(sweep_subject *subject, const culprit *found);

/* The caller frees the result. After a problem it has the culprits so far, unconfirmed. `listener` may be NULL.
 */
blame_result blame_make(sweep_subject *subject, const sweep_summary *swept, culprit_listener *listener,
                        problem *found);

#endif

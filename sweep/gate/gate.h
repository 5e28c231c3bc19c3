/* Tells the new findings of a sweep from the accepted ones. docs/accepting.md gives the rules. */
#ifndef RIFFLE_GATE_GATE_H
#define RIFFLE_GATE_GATE_H

#include "sweep/model/summary.h"
#include "sweep/search/subject.h"

/* `blame` may be NULL; its culprits that are accepted are marked so. The caller frees the result, which means
 * nothing after a problem. */
gate_result gate_check(sweep_subject *subject, const sweep_summary *swept, blame_result *blame,
                       const accepted_list *accepted, problem *found);

#endif

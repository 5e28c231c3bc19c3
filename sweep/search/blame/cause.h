/* Says why a culprit moves the result, as far as the evidence goes. docs/blame.md gives the rules. */
#ifndef RIFFLE_BLAME_CAUSE_H
#define RIFFLE_BLAME_CAUSE_H

#include "sweep/search/blame/search.h"

#include <jansson.h>

/* A new JSON object of `cause`, `evidence`, `remedy`, `depends_on`, `verdict`, `max_rel_error`, `example`,
 * `token`, `races` and `confidence`, for one site of the group. */
json_t *cause_find(const search_plan *plan, const observations *observed, const search_result *found,
                   const culprit_group *group, size_t site);

#endif

/* Which configurations apply to a program, and the token of each run. */
#ifndef RIFFLE_MODEL_PLAN_H
#define RIFFLE_MODEL_PLAN_H

#include "sweep/model/options.h"
#include "sweep/model/run.h"

#define PLAN_TEAM_IS_FIXED                                                                           \
    "the program fixes its own team sizes; if it has an option for them, write " THREADS_PLACEHOLDER \
    " as its value"

/* NULL where the baseline shows something for this configuration to vary; otherwise why there is nothing. */
const char *plan_obstacle(riffle_config config, const run *baseline);

/* `baseline` is NULL for the first plain run and for the baseline itself. */
riffle_token plan_token(const sweep_options *options, riffle_config config, uint32_t index,
                        const run *baseline);

#endif

/* Which configurations apply to a program, and the token of each run. */
#ifndef RIFFLE_MODEL_PLAN_H
#define RIFFLE_MODEL_PLAN_H

#include "sweep/model/options.h"
#include "sweep/model/run.h"

/* With advice. `saw` is from runs whose teams did not follow their tokens. */
const char *plan_why_team_is_fixed(uint32_t saw);

/* NULL where the baseline shows something for this configuration to vary; otherwise why there is nothing. */
const char *plan_obstacle(riffle_config config, const run *baseline);

/* `baseline` is NULL for the first plain run and for the baseline itself. */
riffle_token plan_token(const sweep_options *options, riffle_config config, uint32_t index,
                        const run *baseline);

#endif

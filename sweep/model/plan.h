/* Which configurations apply to a program, and the token of each run. */
#ifndef RIFFLE_MODEL_PLAN_H
#define RIFFLE_MODEL_PLAN_H

#include "sweep/model/options.h"
#include "sweep/model/run.h"

/* The default teams that come first. The rest are drawn. */
enum { PLAN_USUAL_TEAMS = 30 };

/* For each configuration, its runs from `begin` to before `end`. */
typedef struct {
    uint32_t begin[RIFFLE_CONFIG_COUNT], end[RIFFLE_CONFIG_COUNT];
} run_ranges;

/* The first `runs` of each. */
run_ranges run_ranges_up_to(uint32_t runs);

/* The length of the longest; and one of `count` parts that together make the whole. */
uint32_t run_ranges_longest(const run_ranges *ranges);
run_ranges run_ranges_share(const run_ranges *whole, uint32_t index, uint32_t count);

/* With advice. `saw` is from runs whose teams did not follow their tokens. */
const char *plan_why_team_is_fixed(uint32_t saw);

/* NULL where the baseline shows something for this configuration to vary; otherwise why there is nothing. */
const char *plan_obstacle(riffle_config config, const run *baseline);

/* It was asked for, has something to vary, and has a run to be compared with. */
bool plan_can_run(const sweep_options *options, riffle_config config, const run *plain, const run *baseline);

/* Whether joint runs vary what this configuration does. */
bool plan_is_joined(riffle_config config, const run *baseline);

/* Of geometry: how many things take turns to vary; and the runs after which none could be new, up to --runs. */
uint32_t plan_count_turns(const sweep_options *options, const run *baseline);
uint32_t plan_count_geometries(const sweep_options *options, const run *baseline);

/* `baseline` is NULL for the first plain run and for the baseline itself. */
riffle_token plan_token(const sweep_options *options, riffle_config config, uint32_t index,
                        const run *baseline);

#endif

/* Witnesses of data races, as JSON. docs/format.md lists the fields. */
#ifndef RIFFLE_JUDGE_RACES_H
#define RIFFLE_JUDGE_RACES_H

#include "sweep/store/run.h"

/* Appends it as a run stores it, with `sites` and `accesses`, unless `all` has that pair of lines or the source
 * shows that the compiler made the race. */
void races_add(json_t *all, const riffle_race *race);

bool races_is_in(const json_t *race, uint64_t site);

/* Appends those of the run's races whose pair of lines `all` lacks, each with the run's `token`. */
void races_merge(json_t *all, const run *witness);

/* A copy for people, without the ids of the sites. */
json_t *races_publish(const json_t *race);

/* The distinct races of a sweep, so published. */
json_t *races_summarise(const run_list *runs);

#endif

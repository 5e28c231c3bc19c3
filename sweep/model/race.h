/* Data races that the detector has witnessed. */
#ifndef RIFFLE_MODEL_RACE_H
#define RIFFLE_MODEL_RACE_H

#include "scheduler/token.h"
#include "sweep/model/site.h"

typedef struct {
    source_place place; /* with no function where the detector has forgotten it */
    uint32_t bytes;
    bool writes, is_atomic;
} race_access;

typedef struct {
    uint64_t sites[2]; /* the ids of the innermost and the outermost region that the second access was in */
    race_access accesses[2];
    riffle_token token; /* of a run that showed it */
} race;

typedef LIST(race) race_list;

bool race_is_in(const race *witnessed, uint64_t site);
void race_free(race *witnessed);

void race_list_add_copy(race_list *races, const race *witnessed);

/* Whether one of them is between the same two lines. */
bool race_list_covers(const race_list *races, const race *witnessed);

/* Adds copies of those of a run's races whose pair of lines `all` lacks, each with the run's token. */
void race_list_merge(race_list *all, const race_list *of_run, riffle_token token);
void race_list_free(race_list *races);

#endif

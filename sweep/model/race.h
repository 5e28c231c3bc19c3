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

#endif

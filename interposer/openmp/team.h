/* Teams of the serial core's threads, and what they do together. No name here belongs to one compiler. */
#ifndef RIFFLE_OPENMP_TEAM_H
#define RIFFLE_OPENMP_TEAM_H

#include "interposer/openmp/region.h"
#include "interposer/openmp/settings.h"
#include "scheduler/core.h"

typedef struct riffle_member riffle_member;
typedef struct riffle_worksharing riffle_worksharing;

typedef struct {
    const riffle_member *parent; /* NULL outside every region */
    uint32_t size, level, active_level;
    riffle_region region;
    uint64_t streams_used;
    uint32_t arrived;
    _Atomic uint32_t barriers_passed;
    uint64_t singles_taken;
    void *broadcast;
    riffle_worksharing *first_worksharing; /* the oldest that a member has yet to reach or leave */
    uint64_t worksharings_freed;
} riffle_team;

/* One thread's part in one team: OpenMP's implicit task. */
struct riffle_member {
    riffle_team *team;
    uint32_t number;
    uint32_t id; /* unique in the process, and never 0 */
    riffle_omp_settings settings;
    uint64_t singles_met, worksharings_met;
    riffle_worksharing *worksharing;
    uint64_t chunks_taken, current_chunk;
};

/* The calling thread's innermost member. Its own fields may be used without entering the core. */
riffle_member *riffle_member_self(void);

/* What a region with no num_threads clause would ask for. */
uint32_t riffle_member_default_team(const riffle_member *member);

/* Holds the baton from here to the end of the enclosing block. */
#define RIFFLE_IN_CORE                                                                     \
    __attribute__((cleanup(riffle_team_leave))) riffle_member *self = riffle_team_enter(); \
    (void)self
riffle_member *riffle_team_enter(void);
void riffle_team_leave(riffle_member *const *self);

typedef struct {
    riffle_region_body *body;
    void *data;
    uint32_t requested_size;                                     /* 0 for the default */
    void (*prologue)(riffle_member *self, const void *argument); /* if set, each member runs it first */
    const void *prologue_argument;
} riffle_parallel;

/* The rest are called in the core. */
void riffle_team_run(riffle_member *self, const riffle_parallel *parallel);
void riffle_team_barrier(riffle_member *self);

/* True for the one member that gets to run this single construct. */
bool riffle_team_take_single(riffle_member *self);

/* A fresh stream of the region, under the run's policy for schedules. */
riffle_shuffle riffle_team_shuffle(riffle_team *team);

#endif

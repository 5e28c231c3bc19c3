/* Target regions and leagues of teams. The host is the only device. Called in the core. */
#ifndef RIFFLE_OPENMP_LEAGUE_H
#define RIFFLE_OPENMP_LEAGUE_H

#include "interposer/preload/openmp/team.h"

/* The host's number is the count of other devices or, since OpenMP 5.2, -1. */
static inline bool riffle_is_host(int32_t device)
{
    return device == 0 || device == -1;
}

/* num_teams and thread_limit. Each is 0 where it is not given. */
typedef struct {
    uint32_t fewest, most, thread_limit;
} riffle_league_clauses;

/* Runs body(data) once for each team, in seeded order, and several side by side. `site` names the region. */
void riffle_league_run(riffle_member *self, riffle_region_body *site, riffle_region_body *body, void *data,
                       riffle_league_clauses clauses);

/* Runs body(data) as a target region: on a new initial thread, as the program sees it. */
void riffle_league_run_target(riffle_member *self, riffle_region_body *body, void *data, uint32_t thread_limit);

/* For a target region whose body loops over its teams itself, as gcc's does. True where it must go round again.
 */
bool riffle_league_step(riffle_member *self, riffle_league_clauses clauses, bool is_first);

#endif

/* Places, and the one that each thread has. riffle binds no thread, but it answers as a runtime that did. */
#ifndef RIFFLE_OPENMP_PLACES_H
#define RIFFLE_OPENMP_PLACES_H

#include "interposer/preload/openmp/team.h"

#include <sched.h>

/* For that member of a team that is starting. */
riffle_placing riffle_places_assign(const riffle_team *team, uint32_t number);

/* Those of the member's place or, where it has none, all that the program sees. */
cpu_set_t riffle_places_processors(const riffle_member *member);

#endif

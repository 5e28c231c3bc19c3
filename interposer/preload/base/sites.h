/* Counts visits to each region or launch. Every visit draws from a stream of its own, so one site's schedule
 * does not depend on what any other site did. */
#ifndef RIFFLE_BASE_SITES_H
#define RIFFLE_BASE_SITES_H

#include <stdint.h>

/* How many times this run has been here before. `site` must be the same in every process. */
uint64_t riffle_sites_visit(uint64_t site);

#endif

/* Searches a stored sweep's program for its culprits, and names them, their causes and the cleared sites. */
#ifndef RIFFLE_BLAME_CULPRITS_H
#define RIFFLE_BLAME_CULPRITS_H

#include "sweep/model/blame.h"
#include "sweep/search/blame/bisect.h"

/* Adds to `blame`, from a search that has been given its part. Returns the farthest that any run has gone which
 * counts against the program. */
outcome culprits_find(blame_result *blame, searching *state);

#endif

/* Finds every site that changes the result, in a number of runs that grows with the logarithm of the sites. */
#ifndef RIFFLE_BLAME_SEARCH_H
#define RIFFLE_BLAME_SEARCH_H

#include "sweep/search/blame/bisect.h"

/* Fills in what is found, from what is given. */
void search_run(searching *state);
void search_free(searching *state);

#endif

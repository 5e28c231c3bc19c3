/* Traces what moves the result with every site held. No switch holds the order that a GPU takes by itself. */
#ifndef RIFFLE_BLAME_NOISE_H
#define RIFFLE_BLAME_NOISE_H

#include "sweep/search/blame/bisect.h"

/* Before the search. Accuses the kernels whose float atomics make the noise, leaves them exact for the rest of
 * the search, and measures what noise is left. */
void noise_measure(searching *state);

/* After the search, for the noise that was left. */
void noise_explain(searching *state);

#endif

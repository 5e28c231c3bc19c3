/* The descriptors beyond the standard three that riffle has inherited. Each run gets its own in their place: a
 * file that is read is opened afresh, and what is written goes to the view, as a result. A pipe that is read,
 * or a socket, cannot be given to each run, so using one is an error; ctest and make pass some that no program
 * uses. */
#ifndef RIFFLE_EXECUTE_DESCRIPTORS_H
#define RIFFLE_EXECUTE_DESCRIPTORS_H

#include "sweep/execute/keeper.h"
#include "sweep/model/run.h"

typedef LIST(keeper_descriptor) descriptor_list;

/* Call once, before any thread starts. */
void descriptors_take_charge(void);

descriptor_list descriptors_open(const char *view);
/* Closes them, and fails where the run has used one that it cannot have. */
void descriptors_close(descriptor_list *given);
/* Adds those that were written to the run's outputs. */
void descriptors_collect(run *into, const char *view);

#endif

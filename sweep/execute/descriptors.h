/* The descriptors beyond the standard three that riffle has inherited. Each run gets its own in their place: a
 * file that is read is opened afresh, and what is written goes to the view, as a result. A pipe that is read,
 * or a socket, cannot be given to each run, so using one is an error; ctest and make pass some that no program
 * uses. */
#ifndef RIFFLE_EXECUTE_DESCRIPTORS_H
#define RIFFLE_EXECUTE_DESCRIPTORS_H

#include "sweep/execute/intake.h"
#include "sweep/execute/keeper.h"

typedef LIST(struct inherited_descriptor) inherited_list;
typedef LIST(keeper_descriptor) descriptor_list;

/* The caller frees its items. */
inherited_list descriptors_find_inherited(void);

/* Whatever the problem, the caller closes them. That is a problem too where the run has used one that it cannot
 * have. */
descriptor_list descriptors_open(const inherited_list *inherited, const char *view, problem *found);
void descriptors_close(descriptor_list *given, const inherited_list *inherited, problem *found);

/* Adds those that were written to the run's outputs. */
void descriptors_collect(file_intake *intake, const inherited_list *inherited, const char *view);

#endif

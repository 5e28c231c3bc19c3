/* The placeholder through which a command lets riffle choose its number of MPI ranks. */
#ifndef RIFFLE_EXECUTE_RANKS_H
#define RIFFLE_EXECUTE_RANKS_H

#include "sweep/model/options.h"

bool ranks_are_open(char *const *command);

/* A copy that ends with NULL. */
string_list ranks_fill_in(char *const *command, uint32_t ranks);

#endif

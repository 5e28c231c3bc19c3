/* Tells a size that the command has put in OMP_NUM_THREADS from the one that riffle put there. */
#ifndef RIFFLE_OPENMP_TEAM_VARIABLE_H
#define RIFFLE_OPENMP_TEAM_VARIABLE_H

#include <stdint.h>

/* The first size in the command's own value, as the program's runtime would have read it; or 0. */
uint32_t riffle_team_variable_own_size(void);

#endif

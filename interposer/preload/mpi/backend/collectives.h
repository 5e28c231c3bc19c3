/* What reductions share with the other collectives. */
#ifndef RIFFLE_BACKEND_COLLECTIVES_H
#define RIFFLE_BACKEND_COLLECTIVES_H

#include "interposer/preload/mpi/backend/operations.h"

/* An operation that the library serves with the call's own arguments. */
extern const operation_kind collectives_library_kind;

/* Fills in what this rank reads and writes, where the call gives that as a count of one type. */
void collectives_find_buffers(operation *self);

/* A collective may wait for all its members, and in some runs does. True where it has. */
bool collectives_synchronise(const mpi_call *call);

/* Of a reduction that scatters: how many items that rank gets. */
int64_t collectives_share(const mpi_call *call, int rank);

#endif

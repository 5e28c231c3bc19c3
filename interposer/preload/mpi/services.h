/* What the runtime does for libriffle-mpi. */
#ifndef RIFFLE_MPI_SERVICES_H
#define RIFFLE_MPI_SERVICES_H

#include "interposer/preload/mpi/bridge.h"

extern riffle_mpi_services riffle_mpi_own_services;

/* Of the call that this thread is in. */
extern _Thread_local const void *riffle_mpi_caller;

#endif

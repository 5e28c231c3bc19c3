/* What the runtime does for an MPI back end. */
#ifndef RIFFLE_MPI_SERVICES_H
#define RIFFLE_MPI_SERVICES_H

#include "interposer/preload/mpi/bridge.h"

riffle_mpi_services riffle_mpi_services_make(riffle_mpi_handler *call_library);

/* Calls the back end, with `caller` as the site of whatever it meets. */
int32_t riffle_mpi_serve(riffle_mpi_handler *backend, const riffle_mpi_row *row, const uintptr_t *words,
                         const void *caller);

#endif

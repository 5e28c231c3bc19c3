/* What the parts of libriffle-mpi share. */
#ifndef RIFFLE_BACKEND_BACKEND_H
#define RIFFLE_BACKEND_BACKEND_H

#include "interposer/preload/mpi/bridge.h"

#include <mpi.h>

#define REAL(name) ((__typeof__(PMPI_##name) *)services->real[RIFFLE_MPI_##name])

/* backend_Reduce takes the place of MPI_Reduce, and so on. Each must be of its call's type. */
#define DECLARE_CALL(name) __typeof__(PMPI_##name) backend_##name;
RIFFLE_MPI_CALLS(DECLARE_CALL)

extern const riffle_mpi_services *services;

/* False in a plain rerun, and where some rank may be running without riffle. */
extern bool backend_is_in_charge;

/* The run's own, or the identity where this site is not amplified. */
riffle_policy backend_policy(riffle_treatment treatment);

bool reductions_may_round(MPI_Datatype type, MPI_Op op);
bool receives_have_several_senders(MPI_Comm comm);

riffle_mpi_examiner unvaried_examine;

/* A program that turns from one poll that found nothing to another takes things in the order that they come.
 * `awaited` tells one poll from another. */
void unvaried_note_poll(const char *order, uint64_t awaited, bool has_come);

#endif

/* What receives and probes share. */
#ifndef RIFFLE_BACKEND_RECEIVES_H
#define RIFFLE_BACKEND_RECEIVES_H

#include "interposer/preload/mpi/backend/operations.h"

/* matching.c: the search of a receive or a probe that the library does not have yet. */

typedef struct {
    riffle_policy policy;
    int promised; /* the sender that the program has just probed, or MPI_ANY_SOURCE */
    int best;     /* of those that have come, or MPI_ANY_SOURCE */
    choice made;
} match;

/* Meets the site of a wildcard. */
match matching_begin(const mpi_call *call);

/* Whether an earlier receive that the library does not have might take one of this operation's messages. */
bool matching_must_queue(const operation *self);

/* True once `best` is the sender whose next message the operation must take. An error ends the operation. */
bool matching_advance(match *search, operation *self);

/* Programs expect a receive to get the message that they have just probed. */
void matching_promise(MPI_Comm comm, int source, uint64_t poll_key);

/* receives.c */

/* Gives the library every receive that is still unmatched, before that call. */
void receives_hand_over(const mpi_call *call);

#endif

/* A reduction's messages travel in riffle's one copy of MPI_COMM_WORLD. A copy of each communicator would call
 * the program's callbacks, and could not be made without waiting. So a *channel* gives one communicator's
 * reductions, or one persistent reduction, tags of their own there. Its reductions run one after another. */
#ifndef RIFFLE_BACKEND_CHANNELS_H
#define RIFFLE_BACKEND_CHANNELS_H

#include "interposer/preload/mpi/backend/backend.h"

/* The pieces of a reduction that are under way at once. Each has a tag. */
enum { CHANNEL_LANES = 8 };

typedef struct {
    int rank, ranks;
    bool is_between_groups, has_other_worlds;
    uint64_t tickets, serving;

    int *world_ranks, *first_tags, own_first_tag;
    MPI_Request opening;
    uint32_t users;

    /* The last order of the ranks that was drawn, and this rank's place in it. */
    riffle_shuffle shuffle;
    uint32_t *order, ordered, own_place;
} channel;

void channels_start(void);

/* That communicator's own, which may not be open yet. */
channel *channel_of(MPI_Comm comm);

/* With one user, the caller. */
channel *channel_make(MPI_Comm comm);
void channel_release(channel *self);

/* A nonblocking collective call on `comm`, the first time. */
void channel_open(channel *self, MPI_Comm comm);
bool channel_is_open(channel *self);

/* Draws the order of the first `count` ranks. A rank that is not among them has that as its place. */
void channel_order(channel *self, riffle_shuffle shuffle, uint32_t count);

void channel_send(const channel *self, region from, int rank, uint32_t lane, MPI_Request *request);
void channel_receive(const channel *self, region to, int rank, uint32_t lane, MPI_Request *request);

#endif

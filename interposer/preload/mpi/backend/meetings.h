/* What riffle keeps for each window and file. */
#ifndef RIFFLE_BACKEND_MEETINGS_H
#define RIFFLE_BACKEND_MEETINGS_H

#include "interposer/preload/mpi/backend/operations.h"

typedef struct shared_object {
    uint64_t key;
    bool is_file;
    MPI_Comm members; /* a communicator of riffle's own */
    int ranks;
    struct shared_object *next;

    /* Of a window, in this rank. */
    bool is_fenced, has_access_epoch;
    uint32_t locks;
    uint8_t *holds_alone; /* for each target */
    operation **accumulates;
    size_t accumulate_count;
    int accumulate_traits;
    uint64_t fences;
} shared_object;

/* The call's window or file. NULL for one that ranks of another launch share. */
shared_object *meetings_find(const mpi_call *call);

/* turns.c. Where ranks get a lock or a value in the order of their arrival, each waits until all others wait
 * too, and the seed says who goes first. */
void turns_take(const mpi_call *call);

#endif

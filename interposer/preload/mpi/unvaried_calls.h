/* The calls of MPI that may leave an order open, and that riffle does not vary. Each row has the call's name,
 * what it leaves open, and the places, from 0, of the arguments that decide whether it does. A test holds the
 * rows against mpi.h. */
#ifndef RIFFLE_MPI_UNVARIED_CALLS_H
#define RIFFLE_MPI_UNVARIED_CALLS_H

#include <stdint.h>

typedef enum {
    RIFFLE_MPI_REDUCES,     /* datatype, operation, communicator */
    RIFFLE_MPI_ACCUMULATES, /* datatype, operation */
    RIFFLE_MPI_RECEIVES,    /* source, communicator */
    RIFFLE_MPI_CHOOSES,     /* count, requests */
    RIFFLE_MPI_LOCKS,       /* type of lock */
    RIFFLE_MPI_RACES,       /* always: ranks get a value or a file's next bytes in the order of their arrival */
    RIFFLE_MPI_BEGINS       /* a use of MPI with no MPI_Init, where riffle takes charge of nothing */
} riffle_mpi_openness;

typedef struct {
    riffle_mpi_openness openness;
    uint8_t places[3];
} riffle_mpi_unvaried;

/* clang-format off */
/* MPI 4 gives most calls a form with large counts, whose name ends in _c. */
#define RIFFLE_MPI_BOTH_COUNTS(X, name, ...) X(name, __VA_ARGS__) X(name##_c, __VA_ARGS__)

/* Open MPI 4 has the persistent ones as an extension. */
#define RIFFLE_MPI_REDUCTION(X, name, nonblocking, type, op, comm) \
    X(MPI_##name##_c, REDUCES, type, op, comm) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_##nonblocking, REDUCES, type, op, comm) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_##name##_init, REDUCES, type, op, comm) \
    X(MPIX_##name##_init, REDUCES, type, op, comm)

#define RIFFLE_MPI_UNVARIED_CALLS(X) \
    RIFFLE_MPI_REDUCTION(X, Reduce, Ireduce, 3, 4, 6) \
    RIFFLE_MPI_REDUCTION(X, Allreduce, Iallreduce, 3, 4, 5) \
    RIFFLE_MPI_REDUCTION(X, Reduce_scatter, Ireduce_scatter, 3, 4, 5) \
    RIFFLE_MPI_REDUCTION(X, Reduce_scatter_block, Ireduce_scatter_block, 3, 4, 5) \
    RIFFLE_MPI_REDUCTION(X, Scan, Iscan, 3, 4, 5) \
    RIFFLE_MPI_REDUCTION(X, Exscan, Iexscan, 3, 4, 5) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Accumulate, ACCUMULATES, 6, 7) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Raccumulate, ACCUMULATES, 6, 7) \
    X(MPI_Recv_c, RECEIVES, 3, 5) X(MPI_Irecv_c, RECEIVES, 3, 5) X(MPI_Sendrecv_c, RECEIVES, 8, 10) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Recv_init, RECEIVES, 3, 5) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Isendrecv, RECEIVES, 8, 10) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Sendrecv_replace, RECEIVES, 5, 7) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Isendrecv_replace, RECEIVES, 5, 7) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPIX_Stream_recv, RECEIVES, 3, 5) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPIX_Stream_irecv, RECEIVES, 3, 5) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPIX_Recv_enqueue, RECEIVES, 3, 5) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPIX_Irecv_enqueue, RECEIVES, 3, 5) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPIX_Allreduce_enqueue, REDUCES, 3, 4, 5) \
    X(MPI_Waitany, CHOOSES, 0, 1) X(MPI_Waitsome, CHOOSES, 0, 1) \
    X(MPI_Testany, CHOOSES, 0, 1) X(MPI_Testsome, CHOOSES, 0, 1) \
    X(MPI_Request_get_status_any, CHOOSES, 0, 1) X(MPI_Request_get_status_some, CHOOSES, 0, 1) \
    X(MPI_Win_lock, LOCKS, 0) X(MPI_Session_init, BEGINS, 0) \
    X(MPI_Fetch_and_op, RACES, 0) X(MPI_Compare_and_swap, RACES, 0) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Get_accumulate, RACES, 0) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_Rget_accumulate, RACES, 0) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_File_read_shared, RACES, 0) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_File_iread_shared, RACES, 0) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_File_write_shared, RACES, 0) \
    RIFFLE_MPI_BOTH_COUNTS(X, MPI_File_iwrite_shared, RACES, 0)
/* clang-format on */

#endif

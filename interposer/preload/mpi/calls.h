/* The calls of MPI that riffle stands in for: each that may wait for another rank, start an operation or leave
 * an order open. A test holds the rows against each library's header and exported symbols.
 *
 * A row's signature has a letter for each argument that riffle reads, and a dot for any other:
 *
 *   f n t   what is sent: address, count, type         o N T   what is received, likewise
 *   d g     destination and its tag                    s G     source and its tag
 *   p       operation       R  root                    k       a count for each rank
 *   c       communicator    w  window    F  file       a y     a window's target: rank, type
 *   q       requests        Q  their number            S       statuses
 *   l       a poll's answer x  indices   X  how many   m       a matched message
 *   h       a handle that the call makes or frees      e       a kind of lock
 */
#ifndef RIFFLE_MPI_CALLS_H
#define RIFFLE_MPI_CALLS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RIFFLE_MPI_INIT,
    RIFFLE_MPI_SEND,
    RIFFLE_MPI_SYNCHRONOUS_SEND,
    RIFFLE_MPI_BUFFERED_SEND,
    RIFFLE_MPI_RECEIVE, /* which may send too */
    RIFFLE_MPI_PROBE,
    RIFFLE_MPI_COMPLETE_ALL,
    RIFFLE_MPI_COMPLETE_SOME,
    RIFFLE_MPI_START,
    RIFFLE_MPI_CANCEL,
    RIFFLE_MPI_FREE_REQUEST,
    RIFFLE_MPI_FREE_TYPE,
    RIFFLE_MPI_FREE_OP,
    RIFFLE_MPI_FREE_COMM,
    RIFFLE_MPI_BARRIER,
    RIFFLE_MPI_BROADCAST,
    RIFFLE_MPI_GATHER,
    RIFFLE_MPI_SCATTER,
    RIFFLE_MPI_EXCHANGE,
    RIFFLE_MPI_NEIGHBOURS,
    RIFFLE_MPI_REDUCE,
    RIFFLE_MPI_ALLREDUCE,
    RIFFLE_MPI_REDUCE_SCATTER,
    RIFFLE_MPI_SCAN,
    RIFFLE_MPI_EXSCAN,
    RIFFLE_MPI_MEET, /* a collective call that has no nonblocking form */
    RIFFLE_MPI_OPEN_WINDOW,
    RIFFLE_MPI_OPEN_FILE,
    RIFFLE_MPI_CLOSE_WINDOW,
    RIFFLE_MPI_CLOSE_FILE,
    RIFFLE_MPI_TRANSFER,
    RIFFLE_MPI_ACCUMULATE,
    RIFFLE_MPI_FENCE,
    RIFFLE_MPI_LOCK,
    RIFFLE_MPI_UNLOCK,
    RIFFLE_MPI_FLUSH,
    RIFFLE_MPI_BEGIN_ACCESS,
    RIFFLE_MPI_END_ACCESS,
    RIFFLE_MPI_END_EXPOSURE,
    RIFFLE_MPI_SHARED_POINTER,
    RIFFLE_MPI_CONNECT,  /* to ranks that another launcher may have started */
    RIFFLE_MPI_BLOCK,    /* waits for ranks that no communicator names */
    RIFFLE_MPI_PASS,     /* only needs what riffle has put off to be under way */
    RIFFLE_MPI_UNVARIED, /* leaves its order to the library, which is a gap */
    RIFFLE_MPI_ROLES
} riffle_mpi_role;

typedef enum {
    RIFFLE_MPI_BLOCKING,
    RIFFLE_MPI_NONBLOCKING, /* or a poll */
    RIFFLE_MPI_PERSISTENT,
    RIFFLE_MPI_PEEKING /* a poll that leaves its requests active */
} riffle_mpi_form;

typedef struct {
    const char *name, *signature;
    riffle_mpi_role role;
    riffle_mpi_form form;
    bool has_large_counts;
} riffle_mpi_row;

enum { RIFFLE_MPI_MOST_ARGUMENTS = 13, RIFFLE_MPI_ROWS_TO_NONBLOCKING = 2 };

/* clang-format off */
#define RIFFLE_MPI_ONE(X, name, role, form, signature) X(MPI_##name, role, form, false, signature)

/* MPI 4 gives most calls a form with large counts. */
#define RIFFLE_MPI_TWO(X, name, role, form, signature) \
    X(MPI_##name, role, form, false, signature) X(MPI_##name##_c, role, form, true, signature)

#define RIFFLE_MPI_SENDS(X, name, nonblocking, role) \
    RIFFLE_MPI_TWO(X, name, role, BLOCKING, "fntdgc") \
    RIFFLE_MPI_TWO(X, nonblocking, role, NONBLOCKING, "fntdgcq") \
    RIFFLE_MPI_TWO(X, name##_init, role, PERSISTENT, "fntdgcq")

/* Open MPI 4 has the persistent ones as an extension. */
#define RIFFLE_MPI_COLLECTIVES(X, name, nonblocking, role, signature) \
    RIFFLE_MPI_TWO(X, name, role, BLOCKING, signature) \
    RIFFLE_MPI_TWO(X, nonblocking, role, NONBLOCKING, signature "q") \
    RIFFLE_MPI_TWO(X, name##_init, role, PERSISTENT, signature ".q") \
    X(MPIX_##name##_init, role, PERSISTENT, false, signature ".q")

#define RIFFLE_MPI_FILE_ACCESSES(X, verb) \
    RIFFLE_MPI_TWO(X, File_##verb##_all, MEET, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_##verb##_at_all, MEET, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_##verb##_ordered, MEET, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_##verb##_all_begin, MEET, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_##verb##_at_all_begin, MEET, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_##verb##_ordered_begin, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_##verb##_all_end, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_##verb##_at_all_end, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_##verb##_ordered_end, MEET, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_##verb##_shared, SHARED_POINTER, BLOCKING, "F") \
    RIFFLE_MPI_TWO(X, File_i##verb##_shared, SHARED_POINTER, NONBLOCKING, "F")

#define RIFFLE_MPI_STREAMS(X, name) \
    X(MPIX_##name, UNVARIED, BLOCKING, false, "") X(MPIX_##name##_c, UNVARIED, BLOCKING, true, "")

#define RIFFLE_MPI_CALLS(X) \
    RIFFLE_MPI_ONE(X, Init, INIT, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Init_thread, INIT, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Session_init, UNVARIED, BLOCKING, "") \
    RIFFLE_MPI_SENDS(X, Send, Isend, SEND) \
    RIFFLE_MPI_SENDS(X, Rsend, Irsend, SEND) \
    RIFFLE_MPI_SENDS(X, Ssend, Issend, SYNCHRONOUS_SEND) \
    RIFFLE_MPI_SENDS(X, Bsend, Ibsend, BUFFERED_SEND) \
    RIFFLE_MPI_TWO(X, Recv, RECEIVE, BLOCKING, "oNTsGcS") \
    RIFFLE_MPI_TWO(X, Irecv, RECEIVE, NONBLOCKING, "oNTsGcq") \
    RIFFLE_MPI_TWO(X, Recv_init, RECEIVE, PERSISTENT, "oNTsGcq") \
    RIFFLE_MPI_TWO(X, Sendrecv, RECEIVE, BLOCKING, "fntdgoNTsGcS") \
    RIFFLE_MPI_TWO(X, Isendrecv, RECEIVE, NONBLOCKING, "fntdgoNTsGcq") \
    RIFFLE_MPI_TWO(X, Sendrecv_replace, RECEIVE, BLOCKING, "oNTdgsGcS") \
    RIFFLE_MPI_TWO(X, Isendrecv_replace, RECEIVE, NONBLOCKING, "oNTdgsGcq") \
    RIFFLE_MPI_ONE(X, Probe, PROBE, BLOCKING, "sGcS") \
    RIFFLE_MPI_ONE(X, Iprobe, PROBE, NONBLOCKING, "sGclS") \
    RIFFLE_MPI_ONE(X, Mprobe, PROBE, BLOCKING, "sGcmS") \
    RIFFLE_MPI_ONE(X, Improbe, PROBE, NONBLOCKING, "sGclmS") \
    RIFFLE_MPI_TWO(X, Mrecv, PASS, BLOCKING, "") \
    RIFFLE_MPI_TWO(X, Buffer_detach, BLOCK, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Parrived, UNVARIED, NONBLOCKING, "") \
    RIFFLE_MPI_ONE(X, Wait, COMPLETE_ALL, BLOCKING, "qS") \
    RIFFLE_MPI_ONE(X, Test, COMPLETE_ALL, NONBLOCKING, "qlS") \
    RIFFLE_MPI_ONE(X, Request_get_status, COMPLETE_ALL, PEEKING, "qlS") \
    RIFFLE_MPI_ONE(X, Waitall, COMPLETE_ALL, BLOCKING, "QqS") \
    RIFFLE_MPI_ONE(X, Testall, COMPLETE_ALL, NONBLOCKING, "QqlS") \
    RIFFLE_MPI_ONE(X, Request_get_status_all, COMPLETE_ALL, PEEKING, "QqlS") \
    RIFFLE_MPI_ONE(X, Waitany, COMPLETE_SOME, BLOCKING, "QqxS") \
    RIFFLE_MPI_ONE(X, Testany, COMPLETE_SOME, NONBLOCKING, "QqxlS") \
    RIFFLE_MPI_ONE(X, Request_get_status_any, COMPLETE_SOME, PEEKING, "QqxlS") \
    RIFFLE_MPI_ONE(X, Waitsome, COMPLETE_SOME, BLOCKING, "QqXxS") \
    RIFFLE_MPI_ONE(X, Testsome, COMPLETE_SOME, NONBLOCKING, "QqXxS") \
    RIFFLE_MPI_ONE(X, Request_get_status_some, COMPLETE_SOME, PEEKING, "QqXxS") \
    RIFFLE_MPI_ONE(X, Start, START, NONBLOCKING, "q") \
    RIFFLE_MPI_ONE(X, Startall, START, NONBLOCKING, "Qq") \
    RIFFLE_MPI_ONE(X, Cancel, CANCEL, NONBLOCKING, "q") \
    RIFFLE_MPI_ONE(X, Request_free, FREE_REQUEST, NONBLOCKING, "q") \
    RIFFLE_MPI_ONE(X, Type_free, FREE_TYPE, NONBLOCKING, "h") \
    RIFFLE_MPI_ONE(X, Op_free, FREE_OP, NONBLOCKING, "h") \
    RIFFLE_MPI_ONE(X, Comm_free, FREE_COMM, NONBLOCKING, "h") \
    RIFFLE_MPI_COLLECTIVES(X, Barrier, Ibarrier, BARRIER, "c") \
    RIFFLE_MPI_COLLECTIVES(X, Bcast, Ibcast, BROADCAST, "oNTRc") \
    RIFFLE_MPI_COLLECTIVES(X, Gather, Igather, GATHER, "fntoNTRc") \
    RIFFLE_MPI_COLLECTIVES(X, Gatherv, Igatherv, GATHER, "fnto..TRc") \
    RIFFLE_MPI_COLLECTIVES(X, Scatter, Iscatter, SCATTER, "fntoNTRc") \
    RIFFLE_MPI_COLLECTIVES(X, Scatterv, Iscatterv, SCATTER, "f..toNTRc") \
    RIFFLE_MPI_COLLECTIVES(X, Allgather, Iallgather, EXCHANGE, "fntoNTc") \
    RIFFLE_MPI_COLLECTIVES(X, Allgatherv, Iallgatherv, EXCHANGE, "fnto..Tc") \
    RIFFLE_MPI_COLLECTIVES(X, Alltoall, Ialltoall, EXCHANGE, "fntoNTc") \
    RIFFLE_MPI_COLLECTIVES(X, Alltoallv, Ialltoallv, EXCHANGE, "f..to..Tc") \
    RIFFLE_MPI_COLLECTIVES(X, Alltoallw, Ialltoallw, EXCHANGE, "f...o...c") \
    RIFFLE_MPI_COLLECTIVES(X, Neighbor_allgather, Ineighbor_allgather, NEIGHBOURS, "fntoNTc") \
    RIFFLE_MPI_COLLECTIVES(X, Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOURS, "fnto..Tc") \
    RIFFLE_MPI_COLLECTIVES(X, Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOURS, "fntoNTc") \
    RIFFLE_MPI_COLLECTIVES(X, Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOURS, "f..to..Tc") \
    RIFFLE_MPI_COLLECTIVES(X, Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOURS, "f...o...c") \
    RIFFLE_MPI_COLLECTIVES(X, Reduce, Ireduce, REDUCE, "fontpRc") \
    RIFFLE_MPI_COLLECTIVES(X, Allreduce, Iallreduce, ALLREDUCE, "fontpc") \
    RIFFLE_MPI_COLLECTIVES(X, Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER, "foktpc") \
    RIFFLE_MPI_COLLECTIVES(X, Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER, "fontpc") \
    RIFFLE_MPI_COLLECTIVES(X, Scan, Iscan, SCAN, "fontpc") \
    RIFFLE_MPI_COLLECTIVES(X, Exscan, Iexscan, EXSCAN, "fontpc") \
    RIFFLE_MPI_ONE(X, Comm_dup, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Comm_dup_with_info, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Comm_create, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Comm_split, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Comm_split_type, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Comm_set_info, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Intercomm_merge, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Cart_create, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Cart_sub, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Graph_create, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Dist_graph_create, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Dist_graph_create_adjacent, MEET, BLOCKING, "c") \
    RIFFLE_MPI_ONE(X, Comm_idup, PASS, NONBLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_idup_with_info, PASS, NONBLOCKING, "") \
    RIFFLE_MPI_ONE(X, Psend_init, PASS, PERSISTENT, "") \
    RIFFLE_MPI_ONE(X, Precv_init, PASS, PERSISTENT, "") \
    RIFFLE_MPI_ONE(X, Comm_create_group, BLOCK, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_create_from_group, BLOCK, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Intercomm_create, BLOCK, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Intercomm_create_from_groups, BLOCK, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_disconnect, BLOCK, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_spawn, CONNECT, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_spawn_multiple, CONNECT, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_accept, CONNECT, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_connect, CONNECT, BLOCKING, "") \
    RIFFLE_MPI_ONE(X, Comm_join, CONNECT, BLOCKING, "") \
    RIFFLE_MPI_TWO(X, Win_create, OPEN_WINDOW, BLOCKING, "....ch") \
    RIFFLE_MPI_TWO(X, Win_allocate, OPEN_WINDOW, BLOCKING, "...c.h") \
    RIFFLE_MPI_TWO(X, Win_allocate_shared, OPEN_WINDOW, BLOCKING, "...c.h") \
    RIFFLE_MPI_ONE(X, Win_create_dynamic, OPEN_WINDOW, BLOCKING, ".ch") \
    RIFFLE_MPI_ONE(X, Win_free, CLOSE_WINDOW, BLOCKING, "h") \
    RIFFLE_MPI_ONE(X, Win_set_info, MEET, BLOCKING, "w") \
    RIFFLE_MPI_TWO(X, Put, TRANSFER, NONBLOCKING, "fnta..yw") \
    RIFFLE_MPI_TWO(X, Rput, TRANSFER, NONBLOCKING, "fnta..ywq") \
    RIFFLE_MPI_TWO(X, Get, TRANSFER, NONBLOCKING, "oNTa..yw") \
    RIFFLE_MPI_TWO(X, Rget, TRANSFER, NONBLOCKING, "oNTa..ywq") \
    RIFFLE_MPI_TWO(X, Accumulate, ACCUMULATE, NONBLOCKING, "fnta..ypw") \
    RIFFLE_MPI_TWO(X, Raccumulate, ACCUMULATE, NONBLOCKING, "fnta..ypwq") \
    RIFFLE_MPI_TWO(X, Get_accumulate, ACCUMULATE, NONBLOCKING, "fntoNTa..ypw") \
    RIFFLE_MPI_TWO(X, Rget_accumulate, ACCUMULATE, NONBLOCKING, "fntoNTa..ypwq") \
    RIFFLE_MPI_ONE(X, Fetch_and_op, ACCUMULATE, NONBLOCKING, "fota.pw") \
    RIFFLE_MPI_ONE(X, Compare_and_swap, ACCUMULATE, NONBLOCKING, "f.ota.w") \
    RIFFLE_MPI_ONE(X, Win_fence, FENCE, BLOCKING, ".w") \
    RIFFLE_MPI_ONE(X, Win_lock, LOCK, BLOCKING, "ea.w") \
    RIFFLE_MPI_ONE(X, Win_lock_all, LOCK, BLOCKING, ".w") \
    RIFFLE_MPI_ONE(X, Win_unlock, UNLOCK, BLOCKING, "aw") \
    RIFFLE_MPI_ONE(X, Win_unlock_all, UNLOCK, BLOCKING, "w") \
    RIFFLE_MPI_ONE(X, Win_flush, FLUSH, BLOCKING, "aw") \
    RIFFLE_MPI_ONE(X, Win_flush_local, FLUSH, BLOCKING, "aw") \
    RIFFLE_MPI_ONE(X, Win_flush_all, FLUSH, BLOCKING, "w") \
    RIFFLE_MPI_ONE(X, Win_flush_local_all, FLUSH, BLOCKING, "w") \
    RIFFLE_MPI_ONE(X, Win_sync, FLUSH, BLOCKING, "w") \
    RIFFLE_MPI_ONE(X, Win_start, BEGIN_ACCESS, BLOCKING, "..w") \
    RIFFLE_MPI_ONE(X, Win_complete, END_ACCESS, BLOCKING, "w") \
    RIFFLE_MPI_ONE(X, Win_wait, END_EXPOSURE, BLOCKING, "w") \
    RIFFLE_MPI_ONE(X, Win_test, END_EXPOSURE, NONBLOCKING, "wl") \
    RIFFLE_MPI_ONE(X, File_open, OPEN_FILE, BLOCKING, "c...h") \
    RIFFLE_MPI_ONE(X, File_close, CLOSE_FILE, BLOCKING, "h") \
    RIFFLE_MPI_ONE(X, File_set_size, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_preallocate, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_set_info, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_set_view, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_set_atomicity, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_seek_shared, MEET, BLOCKING, "F") \
    RIFFLE_MPI_ONE(X, File_sync, MEET, BLOCKING, "F") \
    RIFFLE_MPI_FILE_ACCESSES(X, read) \
    RIFFLE_MPI_FILE_ACCESSES(X, write) \
    RIFFLE_MPI_STREAMS(X, Stream_recv) \
    RIFFLE_MPI_STREAMS(X, Stream_irecv) \
    RIFFLE_MPI_STREAMS(X, Recv_enqueue) \
    RIFFLE_MPI_STREAMS(X, Irecv_enqueue) \
    RIFFLE_MPI_STREAMS(X, Allreduce_enqueue)
/* clang-format on */

#endif

/* The preloaded libraries stand in for some of MPI's calls without knowing its types, which differ between
 * MPIs. They pass each on to libriffle-mpi, which is compiled against one MPI, and is loaded only into programs
 * that use that one. */
#ifndef RIFFLE_MPI_BRIDGE_H
#define RIFFLE_MPI_BRIDGE_H

#include "interposer/abi/record_format.h"
#include "scheduler/token.h"

#define RIFFLE_MPI_LIBRARY "libriffle-mpi.so.1"
#define RIFFLE_MPI_SYMBOL "riffle_mpi_connect"

/* clang-format off */
#define RIFFLE_MPI_CALLS(X) \
    X(Init) X(Init_thread) X(File_open) X(File_delete) \
    X(Reduce) X(Allreduce) X(Reduce_scatter) X(Reduce_scatter_block) X(Scan) X(Exscan) \
    X(Recv) X(Irecv) X(Sendrecv) X(Probe) X(Iprobe) X(Mprobe) X(Improbe) \
    X(Ireduce) X(Iallreduce) X(Waitany) X(Waitsome)
/* clang-format on */

#define RIFFLE_MPI_NUMBER(name) RIFFLE_MPI_##name,
typedef enum { RIFFLE_MPI_CALLS(RIFFLE_MPI_NUMBER) RIFFLE_MPI_CALL_COUNT } riffle_mpi_call;

typedef struct {
    void *real[RIFFLE_MPI_CALL_COUNT]; /* the PMPI_ functions */
    const riffle_token *(*token)(void);
    void (*started)(uint32_t rank, uint32_t ranks);
    void (*note)(const char *out_of_reach);
    /* The program has made a call that MPI leaves open. Says what to do at its site. */
    riffle_treatment (*meet)(riffle_site_kind kind);
    uint32_t (*begin_rounding)(riffle_treatment treatment, uint64_t stream);
    void (*end_rounding)(uint32_t before);
    /* A file's path in the run's private view. The caller frees it. */
    char *(*find_file)(const char *path, bool writes);
    int (*remove_file)(const char *path);
} riffle_mpi_services;

/* Fills in the calls that it takes over. False for another MPI than its own. */
typedef bool riffle_mpi_connect_call(void *calls[RIFFLE_MPI_CALL_COUNT], const riffle_mpi_services *services);

#endif

/* The preloaded libraries stand in for some of MPI's calls without knowing its types, which differ between
 * MPIs. They pass each on to libriffle-mpi, which is compiled against one MPI, and is loaded only into programs
 * that use that one. */
#ifndef RIFFLE_MPI_BRIDGE_H
#define RIFFLE_MPI_BRIDGE_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/mpi/unvaried_calls.h"
#include "scheduler/token.h"

#define RIFFLE_MPI_LIBRARY "libriffle-mpi.so.1"
#define RIFFLE_MPI_SYMBOL "riffle_mpi_connect"

/* clang-format off */
#define RIFFLE_MPI_CALLS(X) \
    X(Init) X(Init_thread) \
    X(Reduce) X(Allreduce) X(Reduce_scatter) X(Reduce_scatter_block) X(Scan) X(Exscan) \
    X(Recv) X(Irecv) X(Sendrecv) X(Probe) X(Iprobe) X(Mprobe) X(Improbe) \
    X(Test)
/* clang-format on */

#define RIFFLE_MPI_NUMBER(name) RIFFLE_MPI_##name,
typedef enum { RIFFLE_MPI_CALLS(RIFFLE_MPI_NUMBER) RIFFLE_MPI_CALL_COUNT } riffle_mpi_call;

typedef struct {
    void *real[RIFFLE_MPI_CALL_COUNT]; /* the PMPI_ functions */
    const riffle_token *(*token)(void);
    void (*started)(uint32_t rank, uint32_t ranks);
    /* Records a gap, once for each `order`, which must be a constant. */
    void (*leave_open)(const char *order, const char *remedy);
    /* The program has made a call that MPI leaves open. Says what to do at its site. */
    riffle_treatment (*meet)(riffle_site_kind kind);
    uint32_t (*begin_rounding)(riffle_treatment treatment, uint64_t stream);
    void (*end_rounding)(uint32_t before);
} riffle_mpi_services;

/* What would close the order that such a call leaves open with these arguments, or NULL if it leaves none. */
typedef const char *riffle_mpi_examiner(const riffle_mpi_unvaried *call, const uintptr_t *arguments);

/* Fills in the calls that it takes over. NULL for another MPI than its own. */
typedef riffle_mpi_examiner *riffle_mpi_connect_call(void *calls[RIFFLE_MPI_CALL_COUNT],
                                                     const riffle_mpi_services *services);

#endif

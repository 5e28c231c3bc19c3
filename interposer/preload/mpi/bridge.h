/* The preloaded libraries stand in for MPI's calls without knowing its types, which differ between MPIs. They
 * pass each on to a back end, which is compiled against one MPI, and is loaded only into programs that use that
 * one. On x86-64 every argument is an integer or a pointer, so a call is a row and an array of words. */
#ifndef RIFFLE_MPI_BRIDGE_H
#define RIFFLE_MPI_BRIDGE_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/mpi/calls.h"
#include "scheduler/token.h"

#define RIFFLE_MPI_SYMBOL "riffle_mpi_connect"

typedef int32_t riffle_mpi_handler(const riffle_mpi_row *row, const uintptr_t *words);

typedef struct {
    riffle_mpi_handler *call_library;
    const riffle_token *(*token)(void);
    riffle_policy (*policy)(riffle_source source);
    const riffle_selection *(*selection)(void);
    void (*started)(uint32_t rank, uint32_t ranks);
    /* Records a gap, once for each call and `order`, a constant that the call's name completes. */
    void (*leave_open)(const char *order, const char *name, const char *remedy);
    /* Timing has decided something that the token should have. */
    void (*lose_replay)(const char *why);
    __attribute__((format(printf, 2, 3), noreturn)) void (*stop)(riffle_chunk_kind kind, const char *format,
                                                                 ...);
    /* The program has made a call that MPI leaves open. Says what to do at its site. */
    riffle_treatment (*meet)(riffle_site_kind kind, uint32_t traits);
    uint32_t (*begin_rounding)(riffle_treatment treatment, uint64_t stream);
    void (*end_rounding)(uint32_t before);
    bool (*has_other_threads)(void);
    void (*let_others_run)(void);
} riffle_mpi_services;

/* NULL for a library that is older than the back end's header. */
typedef riffle_mpi_handler *riffle_mpi_connect_call(const riffle_mpi_services *services);

#endif

/* A back end takes over each call that can wait, and turns it into a nonblocking one and a loop (waiting.h).
 * Then riffle can put work off, match receives and run reductions itself (operations.h), and yet everything
 * moves on whenever the library's own would have.
 *
 * One lock guards all state. A handler holds it, except while it rests or blocks in the library. */
#ifndef RIFFLE_BACKEND_BACKEND_H
#define RIFFLE_BACKEND_BACKEND_H

#include "interposer/preload/mpi/bridge.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#if MPI_VERSION >= 4
#define LARGE(name) PMPI_##name##_c
typedef MPI_Count item_count;
#else
#define LARGE(name) PMPI_##name
typedef int item_count;
#endif

typedef struct {
    char *address;
    item_count count;
    MPI_Datatype type;
} region;

/* A call's arguments, by the letters of its signature. One that it lacks is 0, NULL or a null handle. */
typedef struct {
    const riffle_mpi_row *row;
    uintptr_t words[RIFFLE_MPI_MOST_ARGUMENTS];
    region from, to;
    int destination, sent_tag, source, tag, root, target;
    MPI_Datatype target_type;
    MPI_Op op;
    MPI_Comm comm;
    MPI_Win window;
    MPI_Request *requests;
    MPI_Status *statuses; /* NULL where they are ignored */
} mpi_call;

/* arguments.c */

void call_read(mpi_call *call, const riffle_mpi_row *row, const uintptr_t *words);
bool call_has(const mpi_call *call, char letter);
uintptr_t call_word(const mpi_call *call, char letter);
void *call_pointer(const mpi_call *call, char letter);
void call_replace(mpi_call *call, char letter, const void *pointer);

/* A handle is an integer in one MPI and a pointer in another. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* backend.c */

extern const riffle_mpi_services *services;

/* Copies of MPI_COMM_WORLD and MPI_COMM_SELF, whose messages no receive of the program's can match. */
extern MPI_Comm backend_world, backend_self;
extern int backend_rank, backend_ranks;

void *backend_allocate(size_t size);
void *backend_resize(void *memory, size_t size);

/* The run's own, or the identity where this site is not amplified. */
riffle_policy backend_policy(riffle_treatment treatment);

/* Meets a site of a kind that r1 tokens always hold. */
riffle_policy backend_meet(riffle_site_kind kind);

/* Whether, in this run, standard sends and collectives wait for their partners. The same in all ranks. */
bool backend_may_synchronise(void);

/* The seed's draw for this rank. */
uint64_t backend_draw(uint64_t stream, uint64_t index);

/* Each role's handler. */
typedef int handler(mpi_call *call);
handler sends_handle, receives_handle, probes_handle, completions_handle_all, completions_handle_some,
    requests_start, requests_cancel, requests_free, handles_free, collectives_handle, reductions_handle,
    meetings_handle, meetings_open, meetings_close, windows_transfer, windows_accumulate, windows_fence,
    windows_lock, windows_unlock, windows_flush, windows_bracket_access, windows_end_exposure,
    turns_use_shared_pointer;

/* Leaves a call to the library, once all that was put off is under way. */
handler backend_pass;

/* The same for one that may wait there for other ranks, so that riffle must owe them nothing. */
handler backend_block;

/* types.c */

bool types_may_round(MPI_Datatype type, MPI_Op op);

#endif

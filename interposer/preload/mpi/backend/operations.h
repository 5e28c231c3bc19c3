/* The table of the operations that the program has started: sends, receives, collectives and accesses to
 * windows, in each of their forms. The program's request is only a placeholder, an inactive one of the
 * library's.
 *
 * At an amplified site an operation is *late*. It reads its input only when the rank next waits or polls, and
 * its output holds poison meanwhile. */
#ifndef RIFFLE_BACKEND_OPERATIONS_H
#define RIFFLE_BACKEND_OPERATIONS_H

#include "interposer/preload/mpi/backend/buffers.h"
#include "interposer/preload/mpi/backend/waiting.h"

#include <sys/queue.h>

typedef struct operation operation;

typedef enum {
    OPERATION_INACTIVE,
    OPERATION_PUT_OFF,
    OPERATION_WITH_RIFFLE, /* its kind's `advance` moves it on */
    OPERATION_WITH_LIBRARY,
    OPERATION_DONE
} operation_state;

/* All but `launch` may be NULL. */
typedef struct {
    void (*launch)(operation *self); /* sets another state, unless the library now has it */
    void (*advance)(operation *self);
    void (*deliver)(
        operation *self); /* writes the output and lifts its poison, when the program completes it */
    void (*release)(operation *self);
    bool is_never_put_off;
} operation_kind;

struct operation {
    const operation_kind *kind;
    mpi_call call;
    region input, output; /* as far as they are known */
    void *details;        /* its kind's own */

    operation_state state;
    MPI_Request handle, inner[2];
    MPI_Status status;
    int error;
    bool is_late, is_synchronised, is_detached;
    scratch input_as_read; /* of a late one */
    poison poisoned;
    TAILQ_ENTRY(operation) among_all, among_pending;
};

/* The caller fills in the regions and the details, and may make the placeholder. */
operation *operation_make(const operation_kind *kind, const mpi_call *call);
void operation_free(operation *self);

/* Does what the call's form asks: waits for it, starts it, or only gives the program its request. */
int operation_submit(operation *self);

/* Meets the site of its buffers. Returns an error that shows at once. */
int operation_start(operation *self);
void operation_launch(operation *self);
void operation_set_state(operation *self, operation_state state);
void operation_end(operation *self, int error);
bool operation_is_done(operation *self);
void operation_await(operation *self);

/* Of one that is done. `status` may be NULL. */
int operation_peek(const operation *self, MPI_Status *status);

/* The same, and gives the buffers back to the program. Frees any but a persistent one. */
int operation_complete(operation *self, MPI_Status *status);

/* Nobody will complete it, so riffle does. */
void operation_detach(operation *self);

/* One that only riffle has made wait for its partners ends at once, and goes on alone as if it had been
 * buffered. True if it was such a one. */
bool operation_relent(operation *self);

/* NULL for one of the library's own requests. */
operation *operations_find(MPI_Request handle);

/* In the order of their starts: those that are put off, with riffle, or detached. */
operation *operations_first_pending(void);
operation *operations_last(void);
operation *operation_before(const operation *self);

/* Launches all that is put off, and moves on all that is with riffle. */
void operations_progress(void);

/* Launches what this call must not overtake. */
void operations_launch_before(const mpi_call *call);

bool operations_have_reductions(void);

/* At the end of each call, and of the run. */
void operations_tidy(void);
void operations_abandon(void);

/* handles.c: frees the types, operations and communicators that the program has freed, once nothing uses them.
 */
void handles_tidy(void);

#endif

/* A program may free a type, an operation or a communicator that a request still uses. Its reduction must see
 * the very handle that it was given, so riffle keeps that alive, and makes no copy. */
#include "interposer/preload/mpi/backend/operations.h"

typedef union {
    MPI_Datatype type;
    MPI_Op op;
    MPI_Comm comm;
} any_handle;

typedef struct doomed {
    const riffle_mpi_row *row;
    any_handle handle;
    struct doomed *next;
} doomed;

static doomed *first;

static bool uses(const mpi_call *call, const doomed *freed)
{
    if (freed->row->role == RIFFLE_MPI_FREE_OP)
        return call_has(call, 'p') && call->op == freed->handle.op;
    if (freed->row->role == RIFFLE_MPI_FREE_COMM)
        return call_has(call, 'c') && call->comm == freed->handle.comm;
    MPI_Datatype type = freed->handle.type;
    return type != MPI_DATATYPE_NULL &&
           (call->from.type == type || call->to.type == type || call->target_type == type);
}

static bool is_in_use(const doomed *freed)
{
    for (const operation *each = operations_last(); each; each = operation_before(each))
        if (uses(&each->call, freed))
            return true;
    return false;
}

static void swap_for_null(doomed *freed, void *handle, bool clears)
{
    riffle_mpi_role role = freed->row->role;
    any_handle null = role == RIFFLE_MPI_FREE_OP     ? (any_handle){.op = MPI_OP_NULL}
                      : role == RIFFLE_MPI_FREE_COMM ? (any_handle){.comm = MPI_COMM_NULL}
                                                     : (any_handle){.type = MPI_DATATYPE_NULL};
    memcpy(&freed->handle, handle, sizeof(any_handle));
    if (clears)
        memcpy(handle, &null, sizeof null);
}

_Static_assert(sizeof(MPI_Op) == sizeof(MPI_Comm) && sizeof(MPI_Datatype) == sizeof(MPI_Comm), "one size");

int handles_free(mpi_call *call)
{
    doomed freed = {call->row, .next = first};
    swap_for_null(&freed, call_pointer(call, 'h'), false);
    if (!is_in_use(&freed))
        return call->row->role == RIFFLE_MPI_FREE_COMM ? backend_pass(call) : waiting_call_library(call);
    swap_for_null(&freed, call_pointer(call, 'h'), true);
    first = memcpy(backend_allocate(sizeof freed), &freed, sizeof freed);
    return MPI_SUCCESS;
}

/* Freeing one calls the program back, which may change the list. */
void handles_tidy(void)
{
    for (doomed **place = &first; *place;) {
        doomed *freed = *place;
        if (is_in_use(freed)) {
            place = &freed->next;
            continue;
        }
        *place = freed->next;
        waiting_call_library(&(mpi_call){freed->row, .words = {(uintptr_t)&freed->handle}});
        free(freed);
        place = &first;
    }
}

/* Starting, cancelling and freeing requests. */
#include "interposer/preload/mpi/backend/operations.h"

int requests_start(mpi_call *call)
{
    int count = call_has(call, 'Q') ? (int)call_word(call, 'Q') : 1, error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++) {
        operation *own = operations_find(call->requests[i]);
        if (!own)
            operations_progress();
        error = !own                               ? PMPI_Start(&call->requests[i])
                : own->state == OPERATION_INACTIVE ? operation_start(own)
                                                   : MPI_ERR_REQUEST;
    }
    return error;
}

int requests_cancel(mpi_call *call)
{
    operation *own = operations_find(*call->requests);
    operations_progress();
    if (!own)
        return waiting_call_library(call);
    if (own->state == OPERATION_WITH_RIFFLE && own->call.row->role == RIFFLE_MPI_RECEIVE) {
        PMPI_Status_set_cancelled(&own->status, 1);
        operation_set_state(own, OPERATION_WITH_LIBRARY);
        return MPI_SUCCESS;
    }
    if (own->inner[0] == MPI_REQUEST_NULL)
        return MPI_SUCCESS;
    int error = PMPI_Cancel(&own->inner[0]);
    /* Libraries seldom cancel a send, but its wait must then return. */
    operation_relent(own);
    return error;
}

int requests_free(mpi_call *call)
{
    operation *own = operations_find(*call->requests);
    if (!own)
        return waiting_call_library(call);
    if (own->state == OPERATION_INACTIVE)
        operation_free(own);
    else
        operation_detach(own);
    *call->requests = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

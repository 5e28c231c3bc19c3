/* Sends. A standard one may wait for its receive. A ready one becomes a standard one, since riffle may not have
 * given the library its receive yet. */
#include "interposer/preload/mpi/backend/operations.h"

static void launch(operation *self)
{
    const mpi_call *call = &self->call;
    /* It may have to outlive its buffer, should riffle relent. */
    if (self->is_synchronised && !self->input_as_read.memory)
        self->input_as_read = scratch_pack(call->from);
    self->is_synchronised &= self->input_as_read.memory != NULL;
    region sent = self->input_as_read.memory ? self->input_as_read.items : call->from;
    __typeof__(LARGE(Isend)) *send = call->row->role == RIFFLE_MPI_BUFFERED_SEND ? LARGE(Ibsend)
                                     : call->row->role == RIFFLE_MPI_SYNCHRONOUS_SEND || self->is_synchronised
                                         ? LARGE(Issend)
                                         : LARGE(Isend);
    self->error =
        send(sent.address, sent.count, sent.type, call->destination, call->sent_tag, call->comm, self->inner);
    if (!self->error)
        waiting_note_traffic(region_size(sent));
}

static const operation_kind send_kind = {.launch = launch};

int sends_handle(mpi_call *call)
{
    if (call->destination == MPI_PROC_NULL && call->row->form == RIFFLE_MPI_BLOCKING)
        return waiting_call_library(call);
    MPI_Request placeholder = MPI_REQUEST_NULL;
    /* The library checks the arguments here, long before it sends. */
    int error = call->requests && call->destination != MPI_PROC_NULL
                    ? LARGE(Send_init)(call->from.address, call->from.count, call->from.type, call->destination,
                                       call->sent_tag, call->comm, &placeholder)
                    : MPI_SUCCESS;
    if (error)
        return error;
    operation *self = operation_make(&send_kind, call);
    self->handle = placeholder;
    if (call->destination == MPI_PROC_NULL)
        return operation_submit(self);
    self->input = call->from;
    self->is_synchronised = call->row->role == RIFFLE_MPI_SEND &&
                            backend_meet(RIFFLE_SITE_BUFFERING) != RIFFLE_POLICY_IDENTITY &&
                            backend_may_synchronise();
    return operation_submit(self);
}

/* Probes, which search as receives do. */
#include "interposer/preload/mpi/backend/polls.h"
#include "interposer/preload/mpi/backend/receives.h"

static uint64_t poll_key(const mpi_call *call)
{
    return riffle_mix(HANDLE_KEY(call->comm), (uint64_t)(uint32_t)call->source << 32 | (uint32_t)call->tag);
}

static void advance(operation *self)
{
    const mpi_call *call = &self->call;
    match *search = self->details;
    if (!choice_may_look() && call->source != MPI_ANY_SOURCE)
        return;
    /* A poll that has met a standstill answers with what had come by then. */
    if (call->row->form != RIFFLE_MPI_BLOCKING && search->best == MPI_ANY_SOURCE &&
        choice_has_stood_still(&search->made))
        return;
    if (!matching_advance(search, self))
        return;
    MPI_Message *message = call_pointer(call, 'm');
    operation_end(self, message ? PMPI_Mprobe(search->best, call->tag, call->comm, message, &self->status)
                                : PMPI_Probe(search->best, call->tag, call->comm, &self->status));
}

static void launch(operation *self)
{
    self->details = backend_allocate(sizeof(match));
    *(match *)self->details = matching_begin(&self->call);
    operation_set_state(self, OPERATION_WITH_RIFFLE);
}

static const operation_kind probe_kind = {launch, advance, .is_never_put_off = true};

static bool poll(operation *self)
{
    const match *search = self->details;
    operations_progress();
    for (choice made = choice_begin(); !operation_is_done(self); waiting_pause((wait_reason){0}))
        if (search->best == MPI_ANY_SOURCE && choice_must_settle(&made))
            return false;
    return true;
}

int probes_handle(mpi_call *call)
{
    if (call->source == MPI_PROC_NULL)
        return backend_pass(call);
    int *answer = call_pointer(call, 'l');
    if (answer && !(*answer = polls_must_look(poll_key(call), backend_meet(RIFFLE_SITE_ARRIVAL))))
        return MPI_SUCCESS;
    operation *self = operation_make(&probe_kind, call);
    operation_launch(self);
    if (answer && !(*answer = poll(self))) {
        operation_free(self);
        return MPI_SUCCESS;
    }
    operation_await(self);
    if (call_has(call, 'm')) {
        polls_forget(poll_key(call));
    } else {
        polls_reveal(poll_key(call));
        matching_promise(call->comm, self->status.MPI_SOURCE, poll_key(call));
    }
    return operation_complete(self, call->statuses);
}

/* The collectives that leave no order open. A blocking one becomes its nonblocking form, in every rank alike.
 */
#include "interposer/preload/mpi/backend/collectives.h"

#include "interposer/preload/mpi/backend/channels.h"

static void launch(operation *self)
{
    mpi_call call = self->call;
    if (call_has(&call, 'q'))
        call_replace(&call, 'q', self->inner);
    self->error = services->call_library(call.row, call.words);
    if (!self->error)
        waiting_note_traffic(region_size(self->output));
}

const operation_kind collectives_library_kind = {.launch = launch};

/* Fortran's bindings free their arrays of types on return. */
static const operation_kind prompt_kind = {launch, .is_never_put_off = true};

int64_t collectives_share(const mpi_call *call, int rank)
{
    const void *counts = call_pointer(call, 'k');
    if (!counts)
        return call->from.count;
    return call->row->has_large_counts ? ((const MPI_Count *)counts)[rank] : ((const int *)counts)[rank];
}

static region repeated(region each, int times)
{
    int64_t count = (int64_t)each.count * times;
    each.count = count == (item_count)count ? (item_count)count : each.count;
    return each;
}

void collectives_find_buffers(operation *self)
{
    const mpi_call *call = &self->call;
    const channel *members = channel_of(call->comm);
    riffle_mpi_role role = call->row->role;
    bool is_root = members->rank == call->root, reads = true, writes = true;
    if (members->is_between_groups || role == RIFFLE_MPI_NEIGHBOURS || call->from.address == MPI_IN_PLACE ||
        call->to.address == MPI_IN_PLACE)
        return;
    region from = call->from, to = call->to;
    if (call_has(call, 'p'))
        to = (region){to.address, (item_count)collectives_share(call, members->rank), from.type};
    if (role == RIFFLE_MPI_BROADCAST)
        from = to, reads = is_root, writes = !is_root;
    else if (role == RIFFLE_MPI_GATHER || role == RIFFLE_MPI_REDUCE)
        writes = is_root;
    else if (role == RIFFLE_MPI_SCATTER)
        from = repeated(from, members->ranks), reads = is_root;
    else if (role == RIFFLE_MPI_EXSCAN)
        writes = members->rank > 0;
    if (role == RIFFLE_MPI_GATHER || role == RIFFLE_MPI_EXCHANGE)
        to = repeated(to, members->ranks);
    self->input = reads && region_size(from) > 0 ? from : (region){0};
    self->output = writes && region_size(to) > 0 ? to : (region){0};
}

/* Ranks may have come from different lines, of which blame holds some. So all start the barrier. */
bool collectives_synchronise(const mpi_call *call)
{
    riffle_mpi_role role = call->row->role;
    if (call->row->form != RIFFLE_MPI_BLOCKING || role == RIFFLE_MPI_BARRIER || role == RIFFLE_MPI_ALLREDUCE)
        return false;
    bool waits = backend_meet(RIFFLE_SITE_BUFFERING) != RIFFLE_POLICY_IDENTITY;
    if (!backend_may_synchronise())
        return false;
    MPI_Request barrier;
    operations_progress();
    if (PMPI_Ibarrier(call->comm, &barrier) != MPI_SUCCESS)
        return false;
    operation *meeting = operation_make(&collectives_library_kind, call);
    meeting->inner[0] = barrier;
    meeting->is_synchronised = true;
    operation_set_state(meeting, OPERATION_WITH_LIBRARY);
    if (!waits) {
        operation_detach(meeting);
        return false;
    }
    operation_await(meeting);
    operation_free(meeting);
    return !waiting_has_relented();
}

static int run_blocking(mpi_call *call)
{
    bool have_all_come = collectives_synchronise(call);
    MPI_Request request;
    operation sized = {.call = *call};
    operations_progress();
    call->words[strlen(call->row->signature)] = (uintptr_t)&request;
    int error = services->call_library(call->row + RIFFLE_MPI_ROWS_TO_NONBLOCKING, call->words);
    if (error)
        return error;
    collectives_find_buffers(&sized);
    waiting_note_traffic(region_size(sized.output));
    return waiting_await(&request, MPI_STATUS_IGNORE, (wait_reason){.is_under_way = have_all_come});
}

int collectives_handle(mpi_call *call)
{
    if (channel_of(call->comm)->has_other_worlds)
        return call->row->form == RIFFLE_MPI_BLOCKING ? backend_block(call) : backend_pass(call);
    if (call->row->form == RIFFLE_MPI_PERSISTENT)
        return backend_pass(call);
    if (call->row->form == RIFFLE_MPI_BLOCKING)
        return run_blocking(call);
    bool has_type_arrays = call_has(call, 'f') && !call_has(call, 't');
    operation *self = operation_make(has_type_arrays ? &prompt_kind : &collectives_library_kind, call);
    collectives_find_buffers(self);
    return operation_submit(self);
}

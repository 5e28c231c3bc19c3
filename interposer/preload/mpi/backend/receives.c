/* Receives, with the sends that some of them carry. A late one takes its message into memory of riffle's own,
 * so that the program's buffer holds poison until the wait, whatever else the rank has waited for. */
#include "interposer/preload/mpi/backend/receives.h"

enum { NEIGHBOURS_CHECKED = 64, STREAM_OF_EARLINESS = 0x6561726c };

typedef struct {
    match search;
    scratch message, sent;
    bool comes_early;
} receive;

static const operation_kind receive_kind;

static void post(operation *self, int source)
{
    const receive *details = self->details;
    region to = details->message.memory ? details->message.items : self->call.to;
    int error =
        LARGE(Irecv)(to.address, to.count, to.type, source, self->call.tag, self->call.comm, self->inner);
    error ? operation_end(self, error) : operation_set_state(self, OPERATION_WITH_LIBRARY);
}

static void advance(operation *self)
{
    receive *details = self->details;
    if (matching_advance(&details->search, self))
        post(self, details->search.best);
}

static void send_own_part(operation *self)
{
    const mpi_call *call = &self->call;
    receive *details = self->details;
    region from = call->from;
    if (!call_has(call, 'f')) {
        details->sent = scratch_make(call->to.count, call->to.type);
        region_copy(details->sent.items, call->to);
        from = details->sent.items;
    }
    self->error = LARGE(Isend)(from.address, from.count, from.type, call->destination, call->sent_tag,
                               call->comm, &self->inner[1]);
    if (!self->error)
        waiting_note_traffic(region_size(from));
}

/* Programs often offer each receive the whole rest of one array. What one of those delivers must not pass for a
 * store of the program's. */
static void choose_earliness(operation *self)
{
    static uint64_t receives;
    receive *details = self->details;
    details->comes_early = backend_draw(STREAM_OF_EARLINESS, receives++) % 2;
    operation *other = operations_last();
    for (uint32_t i = 0; other && i < NEIGHBOURS_CHECKED; i++, other = operation_before(other))
        if (other != self && other->kind == &receive_kind && other->state != OPERATION_INACTIVE &&
            other->output.count > 0 && regions_may_overlap(other->output, self->output))
            details->comes_early = ((receive *)other->details)->comes_early = false;
    details->comes_early &= !other;
}

static void launch(operation *self)
{
    const mpi_call *call = &self->call;
    receive *details = self->details;
    if (call_has(call, 'd'))
        send_own_part(self);
    if (self->error)
        return;
    if (call->source == MPI_PROC_NULL) {
        self->error = PMPI_Recv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, call->tag, call->comm, &self->status);
        return;
    }
    if (self->is_late && region_size(self->output) > 0) {
        details->message = scratch_make_packed(region_size(self->output));
        choose_earliness(self);
    }
    self->is_late = details->message.memory;
    details->search = matching_begin(call);
    if (call->source == MPI_ANY_SOURCE || matching_must_queue(self))
        operation_set_state(self, OPERATION_WITH_RIFFLE);
    else
        post(self, call->source);
}

static void deliver(operation *self)
{
    receive *details = self->details;
    region message = details->message.items;
    int is_cancelled = 0;
    item_count size = 0;
    if (details->message.memory && (PMPI_Test_cancelled(&self->status, &is_cancelled), !is_cancelled))
        LARGE(Get_count)(&self->status, MPI_PACKED, &size);
    /* A message that was too long has its own size in the status. */
    message.count = size >= 0 && size < message.count ? size : message.count;
    poison_lift(&self->poisoned, self->output, message, details->comes_early);
    scratch_free(&details->message);
    scratch_free(&details->sent);
}

static const operation_kind receive_kind = {launch, advance, deliver, .is_never_put_off = true};

/* Under an r1 token, MPI_Irecv chooses among the senders that can come before it returns. */
static void linger(const mpi_call *call)
{
    const operation *self = operations_find(*call->requests);
    for (choice made = choice_begin(); self->state == OPERATION_WITH_RIFFLE && !choice_must_settle(&made);)
        waiting_pause((wait_reason){0});
}

int receives_handle(mpi_call *call)
{
    MPI_Request placeholder = MPI_REQUEST_NULL;
    bool is_from_nobody = call->source == MPI_PROC_NULL;
    /* The library checks the arguments here, long before it has the receive. */
    int error = !is_from_nobody && (call->requests || call->source == MPI_ANY_SOURCE)
                    ? LARGE(Recv_init)(call->to.address, call->to.count, call->to.type, call->source, call->tag,
                                       call->comm, &placeholder)
                    : MPI_SUCCESS;
    if (error)
        return error;
    operation *self = operation_make(&receive_kind, call);
    self->details = backend_allocate(sizeof(receive));
    self->handle = placeholder;
    self->output = is_from_nobody ? (region){0} : call->to;
    error = operation_submit(self);
    if (!error && services->token()->is_r1 && call->row->form == RIFFLE_MPI_NONBLOCKING)
        linger(call);
    return error;
}

void receives_hand_over(const mpi_call *call)
{
    for (operation *each = operations_first_pending(), *next; each; each = next) {
        next = TAILQ_NEXT(each, among_pending);
        if (each->kind != &receive_kind || each->state != OPERATION_WITH_RIFFLE)
            continue;
        if (each->call.source == MPI_ANY_SOURCE && backend_ranks > 2)
            services->leave_open("the sender of a receive from any source that was still open at a call of",
                                 call->row->name, "post the receive after that call, or name its source");
        post(each, each->call.source);
    }
}

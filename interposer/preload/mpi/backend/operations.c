#include "interposer/preload/mpi/backend/operations.h"

#include "interposer/preload/mpi/backend/polls.h"

#include <search.h>

TAILQ_HEAD(operation_list, operation);

static struct operation_list all = TAILQ_HEAD_INITIALIZER(all), pending = TAILQ_HEAD_INITIALIZER(pending);
static void *by_handle;
static uint64_t detached_receives, put_off_count;

static int compare_handles(const void *first, const void *second)
{
    uint64_t a = HANDLE_KEY(*(const MPI_Request *)first), b = HANDLE_KEY(*(const MPI_Request *)second);
    return (a > b) - (a < b);
}

operation *operations_find(MPI_Request handle)
{
    char **found = handle == MPI_REQUEST_NULL ? NULL : tfind(&handle, &by_handle, compare_handles);
    return found ? (operation *)(*found - offsetof(operation, handle)) : NULL;
}

operation *operations_first_pending(void)
{
    return TAILQ_FIRST(&pending);
}

operation *operations_last(void)
{
    return TAILQ_LAST(&all, operation_list);
}

operation *operation_before(const operation *self)
{
    return TAILQ_PREV(self, operation_list, among_all);
}

operation *operation_make(const operation_kind *kind, const mpi_call *call)
{
    operation *self = backend_allocate(sizeof *self);
    self->kind = kind;
    self->call = *call;
    self->handle = self->inner[0] = self->inner[1] = MPI_REQUEST_NULL;
    TAILQ_INSERT_TAIL(&all, self, among_all);
    return self;
}

static bool is_pending(const operation *self)
{
    return self->state == OPERATION_PUT_OFF || self->state == OPERATION_WITH_RIFFLE || self->is_detached;
}

void operation_set_state(operation *self, operation_state state)
{
    bool was_pending = is_pending(self);
    put_off_count += (state == OPERATION_PUT_OFF) - (self->state == OPERATION_PUT_OFF);
    self->state = state;
    if (was_pending && !is_pending(self))
        TAILQ_REMOVE(&pending, self, among_pending);
    if (!was_pending && is_pending(self))
        TAILQ_INSERT_TAIL(&pending, self, among_pending);
    waiting_note_change();
}

void operation_end(operation *self, int error)
{
    self->error = self->error ?: error;
    operation_set_state(self, OPERATION_DONE);
}

static void drop_handle(operation *self)
{
    if (self->handle == MPI_REQUEST_NULL)
        return;
    polls_forget(HANDLE_KEY(self->handle));
    tdelete(&self->handle, &by_handle, compare_handles);
    PMPI_Request_free(&self->handle);
}

void operation_free(operation *self)
{
    if (is_pending(self))
        TAILQ_REMOVE(&pending, self, among_pending);
    TAILQ_REMOVE(&all, self, among_all);
    detached_receives -= self->is_detached && self->call.row->role == RIFFLE_MPI_RECEIVE;
    drop_handle(self);
    if (self->kind->release)
        self->kind->release(self);
    scratch_free(&self->input_as_read);
    free(self->details);
    free(self);
}

void operation_detach(operation *self)
{
    drop_handle(self);
    if (!is_pending(self))
        TAILQ_INSERT_TAIL(&pending, self, among_pending);
    self->is_detached = true;
    detached_receives += self->call.row->role == RIFFLE_MPI_RECEIVE;
}

bool operation_relent(operation *self)
{
    if (!self->is_synchronised || self->is_detached || self->state != OPERATION_WITH_LIBRARY ||
        operation_is_done(self))
        return false;
    operation *rest = operation_make(self->kind, &self->call);
    rest->inner[0] = self->inner[0];
    rest->input_as_read = self->input_as_read;
    self->inner[0] = MPI_REQUEST_NULL;
    self->input_as_read = (scratch){0};
    operation_set_state(rest, OPERATION_WITH_LIBRARY);
    operation_detach(rest);
    operation_end(self, MPI_SUCCESS);
    return true;
}

void operation_launch(operation *self)
{
    if (self->is_late && self->input.count > 0)
        self->input_as_read = scratch_pack(self->input);
    if (!self->kind->deliver)
        poison_lift(&self->poisoned, self->output, (region){0}, false);
    operation_state before = self->state;
    self->kind->launch(self);
    if (self->state == before)
        operation_set_state(self, self->error ? OPERATION_DONE : OPERATION_WITH_LIBRARY);
}

void operations_launch_before(const mpi_call *call)
{
    for (operation *each = TAILQ_FIRST(&pending), *next; each && put_off_count > 0; each = next) {
        next = TAILQ_NEXT(each, among_pending);
        if (each->state == OPERATION_PUT_OFF && each->call.comm == call->comm &&
            each->call.window == call->window && each->call.destination == call->destination)
            operation_launch(each);
    }
}

int operation_start(operation *self)
{
    self->error = MPI_SUCCESS;
    PMPI_Wait(&(MPI_Request){MPI_REQUEST_NULL}, &self->status);
    self->is_late = self->call.row->form != RIFFLE_MPI_BLOCKING && self->call.row->role != RIFFLE_MPI_BARRIER &&
                    backend_meet(RIFFLE_SITE_BUFFER) != RIFFLE_POLICY_IDENTITY;
    /* The rank may go on to wait inside the library, with this one still to start. */
    bool is_put_off = self->is_late && !self->kind->is_never_put_off && !waiting_is_in_library();
    if (is_put_off) {
        operation_set_state(self, OPERATION_PUT_OFF);
    } else {
        if (self->call.row->role != RIFFLE_MPI_RECEIVE || call_has(&self->call, 'd'))
            operations_launch_before(&self->call);
        operation_launch(self);
    }
    if (self->is_late && (is_put_off || self->kind->deliver) && !self->error)
        self->poisoned = poison_apply(self->output);
    return self->error;
}

bool operation_is_done(operation *self)
{
    if (self->state != OPERATION_WITH_LIBRARY)
        return self->state == OPERATION_DONE || self->state == OPERATION_INACTIVE;
    for (size_t i = 0; i < 2; i++) {
        int has_ended = 1;
        if (self->inner[i] == MPI_REQUEST_NULL)
            continue;
        int error = PMPI_Test(&self->inner[i], &has_ended, i == 0 ? &self->status : MPI_STATUS_IGNORE);
        if (!has_ended && !error)
            return false;
        self->inner[i] = MPI_REQUEST_NULL;
        self->error = self->error ?: error;
    }
    operation_end(self, MPI_SUCCESS);
    return true;
}

void operation_await(operation *self)
{
    operations_progress();
    while (!operation_is_done(self))
        waiting_pause((wait_reason){.synchronised = self->is_synchronised ? self->call.row->name : NULL});
}

/* MPI leaves the field for errors alone, except in the calls that complete several requests. */
int operation_peek(const operation *self, MPI_Status *status)
{
    if (status) {
        int kept = status->MPI_ERROR;
        *status = self->status;
        status->MPI_ERROR = kept;
    }
    return self->error;
}

/* The rank had to send before its wait, or others would have waited for ever. A slower MPI might not have. */
static void check_input(operation *self)
{
    if (!self->is_late || !self->input_as_read.memory || self->is_detached)
        return;
    scratch present = scratch_pack(self->input);
    if (memcmp(present.memory, self->input_as_read.memory, (size_t)present.items.count) != 0)
        services->stop(
            RIFFLE_CHUNK_FAULT,
            "the program changed the buffer of an %s before it had waited for it, when MPI may still "
            "read it",
            self->call.row->name);
    scratch_free(&present);
}

int operation_complete(operation *self, MPI_Status *status)
{
    check_input(self);
    scratch_free(&self->input_as_read);
    if (self->kind->deliver)
        self->kind->deliver(self);
    int error = operation_peek(self, status);
    if (self->call.row->form == RIFFLE_MPI_PERSISTENT && !self->is_detached)
        operation_set_state(self, OPERATION_INACTIVE);
    else
        operation_free(self);
    return error;
}

int operation_submit(operation *self)
{
    MPI_Request *request = self->call.requests;
    int error = self->call.row->form == RIFFLE_MPI_PERSISTENT ? MPI_SUCCESS : operation_start(self);
    bool blocks = self->call.row->form == RIFFLE_MPI_BLOCKING;
    /* An access to a window may have no request. */
    if (error || (!blocks && !request && self->state != OPERATION_PUT_OFF)) {
        operation_free(self);
    } else if (blocks) {
        operation_await(self);
        error = operation_complete(self, self->call.statuses);
    } else if (request) {
        if (self->handle == MPI_REQUEST_NULL)
            PMPI_Recv_init(NULL, 0, MPI_BYTE, 0, 1, backend_self, &self->handle);
        if (!tsearch(&self->handle, &by_handle, compare_handles))
            services->stop(RIFFLE_CHUNK_UNTESTED, "riffle ran out of memory for MPI's requests");
        *request = self->handle;
    } else {
        operation_detach(self);
    }
    return error;
}

/* The program's operation of a reduction runs in here, and may call MPI. */
static void visit_pending(bool only_detached)
{
    static bool is_visiting;
    if (is_visiting)
        return;
    is_visiting = true;
    for (operation *each = TAILQ_FIRST(&pending), *next; each; each = next) {
        next = TAILQ_NEXT(each, among_pending);
        if (!only_detached && each->state == OPERATION_PUT_OFF)
            operation_launch(each);
        if (!only_detached && each->state == OPERATION_WITH_RIFFLE)
            each->kind->advance(each);
        if (each->is_detached && (!only_detached || each->call.row->role == RIFFLE_MPI_RECEIVE) &&
            operation_is_done(each))
            operation_complete(each, NULL);
    }
    is_visiting = false;
}

void operations_progress(void)
{
    visit_pending(false);
}

/* What the call has just told the program may prove that a receive which it has freed is over. */
void operations_tidy(void)
{
    if (detached_receives > 0)
        visit_pending(true);
}

bool operations_have_reductions(void)
{
    for (operation *each = TAILQ_FIRST(&pending); each; each = TAILQ_NEXT(each, among_pending))
        if (each->state == OPERATION_WITH_RIFFLE && each->call.op != MPI_OP_NULL)
            return true;
    return false;
}

/* The library may still be using their memory. */
void operations_abandon(void)
{
    for (operation *each = TAILQ_FIRST(&pending); each; each = TAILQ_NEXT(each, among_pending))
        if (each->inner[0] != MPI_REQUEST_NULL && call_has(&each->call, 'g'))
            PMPI_Request_free(&each->inner[0]);
}

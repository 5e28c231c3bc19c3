/* One-sided communication. Accumulates from different ranks may land in any order. Between fences riffle keeps
 * them until the closing one, where the ranks go one by one. Under locks each takes a turn. */
#include "interposer/preload/mpi/backend/collectives.h"
#include "interposer/preload/mpi/backend/meetings.h"
#include "interposer/preload/mpi/backend/polls.h"

enum { HAS_ACCUMULATES = 1, ORDER_MATTERS = 2, IS_AMPLIFIED = 4 };

/* A reader comes before or after a writer. Programs that only read take many locks, and need no turns. */
enum { SHARED_LOCKS_IN_TURN = 64, FLUSHES_A_POLL = 16 };

static operation *make_access(const mpi_call *call)
{
    operation *self = operation_make(&collectives_library_kind, call);
    region from = call->from, to = call->to;
    /* The atomic calls have one item. */
    if (call_has(call, 'f') && !call_has(call, 'n')) {
        from.count = 1;
        to = (region){to.address, 1, from.type};
    }
    self->input = call->op != MPI_NO_OP && region_size(from) > 0 ? from : (region){0};
    self->output = region_size(to) > 0 && to.address != from.address ? to : (region){0};
    return self;
}

/* An access has no request that would keep a copy, so the library reads the program's own buffer. */
static int submit(operation *self)
{
    self->input = (region){0};
    return operation_submit(self);
}

int windows_transfer(mpi_call *call)
{
    return call->target == MPI_PROC_NULL ? waiting_call_library(call) : submit(make_access(call));
}

static bool does_order_matter(const mpi_call *call)
{
    return call_has(call, 'o') || call->op == MPI_REPLACE || types_may_round(call->target_type, call->op);
}

static int keep_until_fence(shared_object *window, const mpi_call *call)
{
    operation *self = make_access(call);
    window->accumulate_traits |= HAS_ACCUMULATES;
    if (does_order_matter(call))
        window->accumulate_traits |=
            ORDER_MATTERS | (backend_meet(RIFFLE_SITE_ARRIVAL) != RIFFLE_POLICY_IDENTITY ? IS_AMPLIFIED : 0);
    if (backend_meet(RIFFLE_SITE_BUFFER) != RIFFLE_POLICY_IDENTITY) {
        self->poisoned = poison_apply(self->output);
    } else if (self->input.count > 0) {
        self->input_as_read = scratch_make(self->input.count, self->input.type);
        region_copy(self->input_as_read.items, self->input);
        call_replace(&self->call, 'f', self->input_as_read.items.address);
    }
    size_t count = window->accumulate_count++;
    if ((count & (count - 1)) == 0)
        window->accumulates =
            backend_resize((void *)window->accumulates, (2 * count + 1) * sizeof(operation *));
    window->accumulates[count] = self;
    return MPI_SUCCESS;
}

int windows_accumulate(mpi_call *call)
{
    shared_object *window = meetings_find(call);
    if (call->target == MPI_PROC_NULL || services->token()->is_r1 ||
        (window && (call->target < 0 || call->target >= window->ranks)))
        return backend_pass(call);
    if (window && window->is_fenced && window->locks == 0 && !window->has_access_epoch && !call->requests)
        return keep_until_fence(window, call);
    if (!does_order_matter(call) || (window && (window->ranks < 2 || window->holds_alone[call->target])))
        return submit(make_access(call));
    if (!window || window->locks == 0) {
        services->leave_open("the order in which ranks' values land, after MPI_Win_start, in", call->row->name,
                             "use fences or locks");
        return submit(make_access(call));
    }
    turns_take(call);
    return backend_pass(call) ?: PMPI_Win_flush(call->target, call->window);
}

static int launch_accumulates(shared_object *window)
{
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < window->accumulate_count; i++) {
        operation_launch(window->accumulates[i]);
        error = error ?: window->accumulates[i]->error;
    }
    return error;
}

static int launch_in_turns(shared_object *window, const mpi_call *fence, bool is_amplified)
{
    uint32_t ranks = (uint32_t)window->ranks, *order = backend_allocate(ranks * sizeof *order);
    int *traits = backend_allocate(ranks * sizeof *traits), rank, error = MPI_SUCCESS;
    MPI_Request gathering;
    PMPI_Comm_rank(window->members, &rank);
    PMPI_Iallgather(&window->accumulate_traits, 1, MPI_INT, traits, 1, MPI_INT, window->members, &gathering);
    waiting_await(&gathering, MPI_STATUS_IGNORE, (wait_reason){.is_under_way = true});
    riffle_shuffle_fill(order,
                        (riffle_shuffle){services->token()->seed, window->fences,
                                         backend_policy(is_amplified ? RIFFLE_AMPLIFY : RIFFLE_HOLD)},
                        ranks);
    mpi_call between = *fence;
    between.words[0] = 0;
    for (uint32_t turn = 0; turn < ranks; turn++) {
        if (order[turn] == (uint32_t)rank)
            error = launch_accumulates(window);
        if (traits[order[turn]])
            waiting_call_library(&between);
    }
    free(order);
    free(traits);
    return error;
}

int windows_fence(mpi_call *call)
{
    shared_object *window = meetings_find(call);
    if (!window)
        return backend_block(call);
    int traits = 0;
    MPI_Request meeting;
    operations_progress();
    PMPI_Iallreduce(&window->accumulate_traits, &traits, 1, MPI_INT, MPI_BOR, window->members, &meeting);
    waiting_await(&meeting, MPI_STATUS_IGNORE, (wait_reason){0});
    int error = traits & ORDER_MATTERS ? launch_in_turns(window, call, traits & IS_AMPLIFIED)
                                       : launch_accumulates(window);
    int fence_error = backend_pass(call);
    for (size_t i = 0; i < window->accumulate_count; i++)
        operation_free(window->accumulates[i]);
    window->accumulate_count = 0;
    window->accumulate_traits = 0;
    window->fences++;
    window->is_fenced = !((int)call->words[0] & MPI_MODE_NOSUCCEED);
    return error ?: fence_error;
}

int windows_lock(mpi_call *call)
{
    static uint32_t shared_locks;
    shared_object *window = meetings_find(call);
    bool has_target = call_has(call, 'a'),
         is_exclusive = has_target && (int)call_word(call, 'e') == MPI_LOCK_EXCLUSIVE;
    if (has_target && call->target != MPI_PROC_NULL && (is_exclusive || shared_locks++ < SHARED_LOCKS_IN_TURN))
        turns_take(call);
    int error = backend_pass(call);
    if (error || !window)
        return error;
    window->locks++;
    if (is_exclusive && call->target >= 0)
        window->holds_alone[call->target] = true;
    return MPI_SUCCESS;
}

int windows_unlock(mpi_call *call)
{
    shared_object *window = meetings_find(call);
    int error = windows_flush(call);
    if (error || !window)
        return error;
    window->locks--;
    if (call_has(call, 'a') && call->target >= 0)
        window->holds_alone[call->target] = false;
    return MPI_SUCCESS;
}

/* A rank may be reading a window in a loop, until one that waits for its turn has written there. */
int windows_flush(mpi_call *call)
{
    static uint64_t flushes;
    int error = backend_pass(call);
    if (++flushes % FLUSHES_A_POLL == 0 && waiting_holds_choices() &&
        polls_must_look((uintptr_t)&flushes, RIFFLE_POLICY_IDENTITY))
        for (choice made = choice_begin(); !choice_must_settle(&made);)
            waiting_pause((wait_reason){0});
    return error;
}

int windows_bracket_access(mpi_call *call)
{
    shared_object *window = meetings_find(call);
    int error = backend_block(call);
    if (!error && window)
        window->has_access_epoch = call->row->role == RIFFLE_MPI_BEGIN_ACCESS;
    return error;
}

int windows_end_exposure(mpi_call *call)
{
    int *answer = call_pointer(call, 'l'), has_ended = 0, error = MPI_SUCCESS;
    uint64_t key = ~HANDLE_KEY(call->window);
    if (answer && !(*answer = polls_must_look(key, backend_meet(RIFFLE_SITE_ARRIVAL))))
        return MPI_SUCCESS;
    operations_progress();
    for (choice made = choice_begin();; waiting_pause((wait_reason){0})) {
        if (!answer || (choice_may_look() && !choice_has_stood_still(&made)))
            error = PMPI_Win_test(call->window, &has_ended);
        if (error || has_ended || (answer && choice_must_settle(&made)))
            break;
    }
    if (has_ended)
        polls_forget(key);
    if (answer)
        *answer = has_ended;
    return error;
}

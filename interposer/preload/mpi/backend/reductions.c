/* MPI takes every operation for associative, and the predefined ones for commutative too, so a reduction may
 * combine its operands in any tree, and unless its operation says otherwise, in any order. Here the seed, the
 * number of ranks and the count draw the tree. The data goes through it in pieces, several at once. */
#include "interposer/preload/mpi/backend/channels.h"
#include "interposer/preload/mpi/backend/collectives.h"
#include "interposer/preload/mpi/backend/trees.h"

enum { PIECE_BYTES = 256 << 10 };

/* A reduction has one part, or one for each rank that gets a result of its own. */
typedef struct {
    uint64_t number;
    int part;
    int64_t part_start, start; /* among the input's items, and the part's */
} piece;

typedef struct {
    piece current;
    step_list steps;
    uint32_t next_step;
    bool is_planned, is_waiting;
    MPI_Request requests[2];
    region value, result;
    scratch own, other;
} lane;

typedef struct {
    channel *members;
    uint64_t ticket;
    int64_t *shares, total, piece_length;
    int parts;
    uint64_t key;
    bool commutes;
    riffle_treatment treatment;
    int is_amplified, is_amplified_anywhere;
    MPI_Request agreeing;
    region input, output;
    scratch input_copy, output_copy;
    lane lanes[CHANNEL_LANES];
} reduction;

static bool is_scan(const mpi_call *call)
{
    return call->row->role == RIFFLE_MPI_SCAN || call->row->role == RIFFLE_MPI_EXSCAN;
}

static int64_t part_length(const reduction *how, int part)
{
    return how->shares ? how->shares[part] : how->total;
}

static void skip_ended_parts(const reduction *how, piece *at)
{
    while (at->part < how->parts && at->start >= part_length(how, at->part)) {
        at->part_start += how->shares ? how->shares[at->part] : 0;
        at->part++;
        at->start = 0;
    }
}

static void skip_pieces(const reduction *how, piece *at, uint32_t count)
{
    for (skip_ended_parts(how, at); count > 0 && at->part < how->parts; count--) {
        at->start += how->piece_length;
        at->number++;
        skip_ended_parts(how, at);
    }
}

static void plan_steps(step_list *steps, const operation *self, piece at)
{
    const reduction *how = self->details;
    channel *members = how->members;
    riffle_mpi_role role = self->call.row->role;
    uint32_t rank = (uint32_t)members->rank, ranks = (uint32_t)members->ranks;
    riffle_shuffle shape = {how->key, 0,
                            backend_policy(how->is_amplified_anywhere ? RIFFLE_AMPLIFY : RIFFLE_HOLD)};
    if (is_scan(&self->call) && how->parts == 1) {
        tree_scan(steps, shape, rank, ranks);
        steps_add(steps, role == RIFFLE_MPI_SCAN ? STEP_KEEP : STEP_SHIFT, 0);
        return;
    }
    uint32_t operands = is_scan(&self->call) ? (uint32_t)at.part + (role == RIFFLE_MPI_SCAN) : ranks;
    if (operands == 0)
        return;
    channel_order(members, (riffle_shuffle){how->key, 1, how->commutes ? shape.policy : RIFFLE_POLICY_IDENTITY},
                  operands);
    uint32_t top = (uint32_t)(at.number % operands), maker = members->order[top];
    tree_reduce(steps, &(tree){shape, members->order, operands, members->own_place}, top, at.number);
    uint32_t root = (uint32_t)(role == RIFFLE_MPI_REDUCE ? self->call.root : at.part);
    if (role == RIFFLE_MPI_ALLREDUCE)
        tree_broadcast(steps, maker, rank, ranks);
    else if (rank == root)
        steps_add(steps, maker == root ? STEP_KEEP : STEP_TAKE_RESULT, maker);
    else if (rank == maker)
        steps_add(steps, STEP_SEND, root);
}

static void begin_piece(lane *work, const operation *self)
{
    const reduction *how = self->details;
    piece at = work->current;
    int64_t left = part_length(how, at.part) - at.start,
            length = left < how->piece_length ? left : how->piece_length;
    work->value = region_part(how->input, at.part_start + at.start, length);
    work->result = region_part(how->output, at.start, length);
    work->steps.count = work->next_step = 0;
    plan_steps(&work->steps, self, at);
    work->is_planned = true;
}

static region in_scratch(scratch *room, const reduction *how, item_count count)
{
    if (!room->memory)
        *room = scratch_make((item_count)how->piece_length, how->input.type);
    return region_part(room->items, 0, count);
}

static void begin_step(lane *work, const reduction *how, step next)
{
    const channel *members = how->members;
    uint32_t number = (uint32_t)(work - how->lanes);
    work->requests[0] = work->requests[1] = MPI_REQUEST_NULL;
    if (next.kind == STEP_SEND) {
        channel_send(members, work->value, (int)next.peer, number, work->requests);
    } else if (next.kind == STEP_KEEP) {
        if (work->result.address != work->value.address)
            region_copy(work->result, work->value);
    } else if (next.kind == STEP_TAKE_RESULT) {
        channel_receive(members, work->result, (int)next.peer, number, work->requests);
        work->value = work->result;
    } else if (next.kind == STEP_SHIFT) {
        if (members->rank > 0)
            channel_receive(members, work->result, members->rank - 1, number, &work->requests[0]);
        if (members->rank + 1 < members->ranks)
            channel_send(members, work->value, members->rank + 1, number, &work->requests[1]);
    } else {
        channel_receive(members, in_scratch(&work->other, how, work->value.count), (int)next.peer, number,
                        work->requests);
    }
}

/* MPI leaves a combination in its later operand. The program's own may lie in a device's memory. */
static void combine(lane *work, operation *self, bool is_other_earlier)
{
    const reduction *how = self->details;
    region own = in_scratch(&work->own, how, work->value.count),
           other = in_scratch(&work->other, how, own.count);
    if (own.address != work->value.address)
        region_copy(own, work->value);
    region earlier = is_other_earlier ? other : own, later = is_other_earlier ? own : other;
    uint32_t before = services->begin_rounding(how->treatment, work->current.number);
    int error = LARGE(Reduce_local)(earlier.address, later.address, later.count, later.type, self->call.op);
    services->end_rounding(before);
    self->error = self->error ?: error;
    work->value = later;
    if (!is_other_earlier) {
        scratch spare = work->own;
        work->own = work->other;
        work->other = spare;
    }
}

/* True once it has no piece left. */
static bool advance_lane(lane *work, operation *self)
{
    const reduction *how = self->details;
    while (work->current.part < how->parts) {
        if (!work->is_planned)
            begin_piece(work, self);
        if (work->next_step == work->steps.count) {
            skip_pieces(how, &work->current, CHANNEL_LANES);
            work->is_planned = false;
            continue;
        }
        step next = work->steps.items[work->next_step];
        if (!work->is_waiting)
            begin_step(work, how, next);
        int has_ended = 0;
        MPI_Status unused[2];
        PMPI_Testall(2, work->requests, &has_ended, unused);
        work->is_waiting = !has_ended;
        if (!has_ended)
            return false;
        if (next.kind == STEP_TAKE_EARLIER || next.kind == STEP_TAKE_LATER)
            combine(work, self, next.kind == STEP_TAKE_EARLIER);
        work->next_step++;
        waiting_note_change();
    }
    return true;
}

static bool have_all_agreed(reduction *how)
{
    int has_ended = 1;
    if (how->agreeing != MPI_REQUEST_NULL)
        PMPI_Test(&how->agreeing, &has_ended, MPI_STATUS_IGNORE);
    return has_ended && channel_is_open(how->members);
}

static void advance(operation *self)
{
    reduction *how = self->details;
    if (how->members->serving != how->ticket || !have_all_agreed(how))
        return;
    bool has_ended = true;
    for (lane *work = how->lanes; work < how->lanes + CHANNEL_LANES; work++)
        has_ended &= advance_lane(work, self);
    if (!has_ended)
        return;
    how->members->serving++;
    operation_end(self, MPI_SUCCESS);
}

/* Ranks may have come from different lines, of which blame holds some, and they need one tree. */
static void agree(operation *self)
{
    reduction *how = self->details;
    channel_open(how->members, self->call.comm);
    if (services->selection())
        PMPI_Iallreduce(&how->is_amplified, &how->is_amplified_anywhere, 1, MPI_INT, MPI_MAX, self->call.comm,
                        &how->agreeing);
}

static region output_of(const operation *self)
{
    const reduction *how = self->details;
    const mpi_call *call = &self->call;
    int rank = how->members->rank;
    bool has_none = call->row->role == RIFFLE_MPI_REDUCE ? rank != call->root
                                                         : call->row->role == RIFFLE_MPI_EXSCAN && rank == 0;
    return (region){call->to.address, has_none ? 0 : (item_count)part_length(how, rank), call->from.type};
}

static void launch(operation *self)
{
    reduction *how = self->details;
    const mpi_call *call = &self->call;
    bool is_in_place = call->from.address == MPI_IN_PLACE, blocks = call->row->form == RIFFLE_MPI_BLOCKING;
    if (call->row->form != RIFFLE_MPI_PERSISTENT)
        agree(self);
    how->input =
        (region){is_in_place ? call->to.address : call->from.address, (item_count)how->total, call->from.type};
    how->output = output_of(self);
    /* In place, these would write a result over an operand that they still need. */
    if (!blocks || (is_in_place && (how->shares || is_scan(call)))) {
        how->input_copy = scratch_make(how->input.count, how->input.type);
        region_copy(how->input_copy.items, how->input);
        how->input = how->input_copy.items;
    }
    if (!blocks) {
        how->output_copy = scratch_make(how->output.count, how->output.type);
        how->output = how->output_copy.items;
    }
    for (uint32_t i = 0; i < CHANNEL_LANES; i++) {
        how->lanes[i].current = (piece){0};
        skip_pieces(how, &how->lanes[i].current, i);
    }
    how->ticket = how->members->tickets++;
    operation_set_state(self, OPERATION_WITH_RIFFLE);
}

static void deliver(operation *self)
{
    reduction *how = self->details;
    poison_lift(&self->poisoned, output_of(self), how->output_copy.items, false);
    scratch_free(&how->input_copy);
    scratch_free(&how->output_copy);
}

static void release(operation *self)
{
    reduction *how = self->details;
    /* A persistent one may never have started. */
    while (!have_all_agreed(how))
        waiting_pause((wait_reason){0});
    for (lane *work = how->lanes; work < how->lanes + CHANNEL_LANES; work++) {
        free(work->steps.items);
        scratch_free(&work->own);
        scratch_free(&work->other);
    }
    channel_release(how->members);
    free(how->shares);
}

static const operation_kind reduction_kind = {launch, advance, deliver, release, false};

static int64_t count_items(const mpi_call *call, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < (call->row->role == RIFFLE_MPI_REDUCE_SCATTER ? ranks : 1); rank++)
        total += collectives_share(call, rank);
    return total;
}

static reduction *plan(const mpi_call *call, channel *members)
{
    reduction *how = backend_allocate(sizeof *how);
    int commutes = 0;
    PMPI_Op_commutative(call->op, &commutes);
    how->commutes = commutes;
    how->members = members;
    how->total = count_items(call, members->ranks);
    how->key =
        riffle_mix(services->token()->seed, (uint64_t)(call_has(call, 'k') ? how->total : call->from.count));
    int64_t fitting = PIECE_BYTES / (region_size((region){NULL, 1, call->from.type}) ?: 1) ?: 1;
    how->piece_length = fitting < how->total ? fitting : how->total;
    if (call->row->role == RIFFLE_MPI_REDUCE_SCATTER) {
        how->shares = backend_allocate((size_t)members->ranks * sizeof *how->shares);
        for (int rank = 0; rank < members->ranks; rank++)
            how->shares[rank] = collectives_share(call, rank);
    }
    /* An r1 token gives each rank of a scan a tree of its own. */
    how->parts = how->shares || (is_scan(call) && services->token()->is_r1) ? members->ranks : 1;
    bool is_predefined = call->op == MPI_SUM || call->op == MPI_PROD;
    how->treatment = services->meet(RIFFLE_SITE_REDUCTION, is_predefined ? RIFFLE_SITE_ONLY_SUMS : 0);
    how->is_amplified = how->is_amplified_anywhere = how->treatment == RIFFLE_AMPLIFY;
    how->agreeing = MPI_REQUEST_NULL;
    return how;
}

/* Where the order matters, the library's blocking form must stay, as its nonblocking one has other trees. */
static int leave_to_library(mpi_call *call)
{
    return call->row->form == RIFFLE_MPI_BLOCKING ? meetings_handle(call) : collectives_handle(call);
}

/* All ranks decide alike. Errors are left to the library. */
int reductions_handle(mpi_call *call)
{
    channel *members = channel_of(call->comm);
    if (!types_may_round(call->from.type, call->op))
        return collectives_handle(call);
    if (members->is_between_groups || members->has_other_worlds) {
        services->leave_open("the order in which two groups, or ranks of two launches, combine values in",
                             call->row->name, "reduce within one group of one launch");
        return leave_to_library(call);
    }
    int64_t total = count_items(call, members->ranks);
    if (members->ranks < 2 || total <= 0 || call->root < 0 || call->root >= members->ranks)
        return collectives_handle(call);
    if (total != (item_count)total)
        services->leave_open("the order of more items than an int can count in", call->row->name,
                             "reduce them in parts");
    if (total != (item_count)total ||
        (services->token()->is_r1 && (call->row->form != RIFFLE_MPI_BLOCKING || call->row->has_large_counts)))
        return leave_to_library(call);
    collectives_synchronise(call);
    /* Persistent ones may start in any order. */
    bool is_persistent = call->row->form == RIFFLE_MPI_PERSISTENT;
    members->users += !is_persistent;
    operation *self = operation_make(&reduction_kind, call);
    self->details = plan(call, is_persistent ? channel_make(call->comm) : members);
    collectives_find_buffers(self);
    if (is_persistent) {
        operations_launch_before(call);
        agree(self);
    }
    return operation_submit(self);
}

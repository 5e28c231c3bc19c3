/* The calls that wait for requests, or poll them. Where one may return any that is done, the seed ranks them.
 */
#include "interposer/preload/mpi/backend/operations.h"
#include "interposer/preload/mpi/backend/polls.h"

enum { STREAM_OF_ORDER = 0x77616974, STREAM_OF_NUMBER };

typedef struct {
    uint64_t precedence; /* first, so that candidates sort as ids do */
    int index;
    operation *own;
    bool is_done;
} candidate;

typedef struct {
    const mpi_call *call;
    MPI_Request *requests, single;
    int count;
    candidate *active;
    int active_count;
    bool has_foreign;
} request_set;

static void read_set(request_set *set, const mpi_call *call)
{
    bool is_array = call_has(call, 'Q');
    *set = (request_set){call, call->requests, .count = is_array ? (int)call_word(call, 'Q') : 1};
    if (!is_array && call->row->form == RIFFLE_MPI_PEEKING) {
        memcpy(&set->single, &(uintptr_t){call_word(call, 'q')}, sizeof(MPI_Request));
        set->requests = &set->single;
    }
    set->active = backend_allocate((size_t)set->count * sizeof *set->active);
    for (int i = 0; i < set->count; i++) {
        operation *own = operations_find(set->requests[i]);
        if (own ? own->state == OPERATION_INACTIVE : set->requests[i] == MPI_REQUEST_NULL)
            continue;
        set->active[set->active_count++] = (candidate){.index = i, .own = own};
        set->has_foreign |= !own;
    }
}

static bool look_at(const request_set *set, candidate *each)
{
    if (each->is_done)
        return true;
    int has_ended = 0;
    if (each->own)
        has_ended = operation_is_done(each->own);
    else if (PMPI_Request_get_status(set->requests[each->index], &has_ended, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        has_ended = 1;
    if (has_ended)
        waiting_note_change();
    return each->is_done = has_ended;
}

static void pause_for(const request_set *set)
{
    wait_reason reason = {.is_outside = set->has_foreign};
    for (const candidate *each = set->active; each < set->active + set->active_count; each++)
        if (each->own && each->own->is_synchronised && !each->is_done)
            reason.synchronised = each->own->call.row->name;
    waiting_pause(reason);
}

static bool must_look(const request_set *set, riffle_policy policy)
{
    return set->active_count == 0 || polls_must_look(HANDLE_KEY(set->requests[set->active->index]), policy);
}

/* Waits for it, if it is not done. */
static int complete(const request_set *set, int index, MPI_Status *status)
{
    MPI_Request *request = &set->requests[index];
    operation *own = operations_find(*request);
    bool is_active = own && own->state != OPERATION_INACTIVE;
    if (set->call->row->form == RIFFLE_MPI_PEEKING) {
        polls_reveal(HANDLE_KEY(*request));
        if (!is_active)
            return PMPI_Request_get_status(*request, &(int){0}, status ?: MPI_STATUS_IGNORE);
        if (own->kind->deliver)
            own->kind->deliver(own);
        scratch_free(&own->input_as_read);
        return operation_peek(own, status);
    }
    polls_forget(HANDLE_KEY(*request));
    if (!is_active)
        return waiting_await(request, status ?: MPI_STATUS_IGNORE, (wait_reason){.is_outside = true});
    operation_await(own);
    if (own->call.row->form != RIFFLE_MPI_PERSISTENT)
        *request = MPI_REQUEST_NULL;
    return operation_complete(own, status);
}

/* Those at these indices, or with no indices the first `count`. */
static int complete_several(const request_set *set, const int *indices, int count)
{
    MPI_Status *statuses = set->call->statuses;
    bool has_failed = false;
    for (int i = 0; i < count; i++) {
        int error = complete(set, indices ? indices[i] : i, statuses ? &statuses[i] : NULL);
        has_failed |= error != MPI_SUCCESS;
        if (statuses)
            statuses[i].MPI_ERROR = error;
    }
    return has_failed ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

static bool has_no_partner(const request_set *set, const candidate *each)
{
    if (each->own)
        return each->own->call.destination == MPI_PROC_NULL || each->own->call.source == MPI_PROC_NULL;
    int has_ended = 0;
    MPI_Status status = {0};
    PMPI_Request_get_status(set->requests[each->index], &has_ended, &status);
    return has_ended && status.MPI_SOURCE == MPI_PROC_NULL;
}

/* Programs count on a request with MPI_PROC_NULL to be done at once, and on the truth about their only one from
 * MPI_Request_get_status. */
static bool may_refuse(const request_set *set)
{
    if (set->call->row->form == RIFFLE_MPI_PEEKING &&
        !(operations_last() && operation_before(operations_last())))
        return false;
    for (const candidate *each = set->active; each < set->active + set->active_count; each++)
        if (!has_no_partner(set, each))
            return true;
    return false;
}

static bool poll_all(request_set *set)
{
    if (!must_look(set, may_refuse(set) ? backend_meet(RIFFLE_SITE_ARRIVAL) : RIFFLE_POLICY_IDENTITY))
        return false;
    int done = 0;
    for (choice made = choice_begin();; pause_for(set)) {
        while (done < set->active_count && choice_may_look() && !choice_has_stood_still(&made) &&
               look_at(set, &set->active[done]))
            done++;
        if (done == set->active_count || choice_must_settle(&made))
            return done == set->active_count;
    }
}

int completions_handle_all(mpi_call *call)
{
    request_set set;
    read_set(&set, call);
    int *answer = call_pointer(call, 'l'), error = MPI_SUCCESS;
    if (!answer || (*answer = poll_all(&set)))
        error =
            call_has(call, 'Q') ? complete_several(&set, NULL, set.count) : complete(&set, 0, call->statuses);
    free(set.active);
    return error;
}

/* Held requests take turns, so that none starves. Returns how many of the first the call wants. */
static int rank_candidates(request_set *set, riffle_policy policy, int last_index)
{
    static uint64_t visits;
    uint64_t visit = visits++;
    bool takes_one = !call_has(set->call, 'X');
    for (candidate *each = set->active; each < set->active + set->active_count; each++) {
        int after_last =
            takes_one ? (each->index + set->count - last_index % set->count - 1) % set->count : each->index;
        each->precedence = riffle_policy_is_random(policy)
                               ? riffle_mix(backend_draw(STREAM_OF_ORDER, visit), (uint64_t)each->index)
                           : policy == RIFFLE_POLICY_REVERSE
                               ? (uint64_t)((2 * set->count - after_last - 2) % set->count)
                               : (uint64_t)after_last;
    }
    qsort(set->active, (size_t)set->active_count, sizeof *set->active, riffle_compare_site_ids);
    if (takes_one || set->active_count == 0)
        return 1;
    return riffle_policy_is_random(policy)
               ? 1 + (int)(backend_draw(STREAM_OF_NUMBER, visit) % (uint64_t)set->active_count)
               : set->active_count;
}

/* Until the first `wanted` are done, or the choice must settle. */
static void await_favourites(request_set *set, int wanted)
{
    bool polls = set->call->row->form != RIFFLE_MPI_BLOCKING;
    int done = 0, favourites = 0;
    operations_progress();
    for (choice made = choice_begin();; pause_for(set)) {
        if (choice_may_look() && !choice_has_stood_still(&made)) {
            done = favourites = 0;
            for (int i = 0; i < set->active_count && favourites < wanted; i++) {
                bool is_done = look_at(set, &set->active[i]);
                done += is_done;
                favourites += is_done && i < wanted;
            }
        }
        if (done == 0 && !polls)
            made = choice_begin();
        else if (favourites == wanted || choice_must_settle(&made))
            return;
    }
}

/* Only completing it tells an inactive persistent request of the library's from one that is done. */
static bool turns_out_inactive(request_set *set, candidate *chosen, MPI_Status *status, int *error)
{
    if (chosen->own || set->call->row->form == RIFFLE_MPI_PEEKING) {
        *error = complete(set, chosen->index, status);
        return false;
    }
    int index;
    polls_forget(HANDLE_KEY(set->requests[chosen->index]));
    *error = PMPI_Waitany(1, &set->requests[chosen->index], &index, status ?: MPI_STATUS_IGNORE);
    return index == MPI_UNDEFINED;
}

/* Completes the best that are done, and takes them out of the set. Returns how many were active. */
static int take_best(request_set *set, int wanted, int *error)
{
    int *indices = call_pointer(set->call, 'x'), taken = 0, kept = 0;
    bool takes_one = !call_has(set->call, 'X');
    for (candidate *each = set->active; each < set->active + set->active_count; each++) {
        MPI_Status *status = set->call->statuses ? &set->call->statuses[taken] : NULL;
        int own_error = MPI_SUCCESS;
        if (!each->is_done || taken == wanted) {
            set->active[kept++] = *each;
        } else if (!turns_out_inactive(set, each, status, &own_error)) {
            indices[taken++] = each->index;
            *error = own_error && !takes_one ? MPI_ERR_IN_STATUS : own_error ?: *error;
            if (status && !takes_one)
                status->MPI_ERROR = own_error;
        }
    }
    set->active_count = kept;
    return taken;
}

int completions_handle_some(mpi_call *call)
{
    static _Thread_local int last_index = -1;
    request_set set;
    read_set(&set, call);
    int *indices = call_pointer(call, 'x'), *number = call_pointer(call, 'X'),
        *answer = call_pointer(call, 'l');
    bool polls = call->row->form != RIFFLE_MPI_BLOCKING;
    riffle_policy policy = (polls ? may_refuse(&set) : set.active_count > 1) ? backend_meet(RIFFLE_SITE_ARRIVAL)
                                                                             : RIFFLE_POLICY_IDENTITY;
    int taken = 0, error = MPI_SUCCESS;
    for (bool looks = !polls || must_look(&set, policy); looks && set.active_count > 0;) {
        int before = set.active_count, wanted = rank_candidates(&set, policy, last_index);
        await_favourites(&set, wanted);
        taken = take_best(&set, wanted, &error);
        looks = taken == 0 && set.active_count < before;
    }
    bool is_empty = taken == 0 && set.active_count == 0;
    if (number)
        *number = is_empty ? MPI_UNDEFINED : taken;
    else if (taken == 0)
        *indices = MPI_UNDEFINED;
    else
        last_index = *indices;
    if (answer)
        *answer = is_empty || taken > 0;
    if (is_empty && !number)
        PMPI_Wait(&(MPI_Request){MPI_REQUEST_NULL}, call->statuses ?: MPI_STATUS_IGNORE);
    free(set.active);
    return error;
}

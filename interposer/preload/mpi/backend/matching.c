/* MPI_ANY_SOURCE may match any sender. So riffle keeps such a receive from the library, probes for it, and
 * posts it with the name of the sender that it has chosen, which keeps that sender's messages in their order.
 * Later receives queue behind it, since MPI gives a message to the first receive that it matches. */
#include "interposer/preload/mpi/backend/polls.h"
#include "interposer/preload/mpi/backend/receives.h"

enum { TAG_BUCKETS = 256 };

/* Receives with one tag are matched one after another, so timing cannot change what each finds here. */
typedef struct {
    uint64_t choices;
    int last_chosen;
} rotation;

static _Thread_local struct {
    MPI_Comm comm;
    int source;
    uint64_t poll_key;
    bool is_pending;
} probed;

static rotation *rotation_of(const mpi_call *call)
{
    static rotation rotations[TAG_BUCKETS];
    return &rotations[services->token()->is_r1 ? 0 : (uint32_t)call->tag % TAG_BUCKETS];
}

/* The lowest goes first. Held senders take turns, so that none starves. */
static uint64_t precedence(const match *search, const rotation *turn, int source, int senders)
{
    if (riffle_policy_is_random(search->policy))
        return riffle_mix(riffle_mix(services->token()->seed, turn->choices), (uint64_t)source);
    int after_last = (source + senders - turn->last_chosen % senders - 1) % senders;
    return (uint64_t)(search->policy == RIFFLE_POLICY_REVERSE ? (2 * senders - after_last - 2) % senders
                                                              : after_last);
}

void matching_promise(MPI_Comm comm, int source, uint64_t poll_key)
{
    probed = (__typeof__(probed)){comm, source, poll_key, true};
}

match matching_begin(const mpi_call *call)
{
    bool was_probed = probed.is_pending && probed.comm == call->comm;
    if (was_probed && (call->row->role == RIFFLE_MPI_RECEIVE || call_has(call, 'm'))) {
        probed.is_pending = false;
        polls_forget(probed.poll_key);
    }
    return (match){call->source == MPI_ANY_SOURCE ? backend_policy(services->meet(RIFFLE_SITE_RECEIVE, 0))
                                                  : RIFFLE_POLICY_IDENTITY,
                   was_probed ? probed.source : MPI_ANY_SOURCE, MPI_ANY_SOURCE, choice_begin()};
}

/* Whether an earlier receive matches all messages of this source and tag, either of which may be a wildcard, or
 * with `in_part`, some of them. */
static bool is_claimed(const operation *self, int source, int tag, bool in_part)
{
    for (operation *each = operations_first_pending(); each && each != self;
         each = TAILQ_NEXT(each, among_pending)) {
        const mpi_call *call = &each->call;
        if (each->state == OPERATION_WITH_RIFFLE && call->row->role == RIFFLE_MPI_RECEIVE &&
            call->comm == self->call.comm &&
            (call->source == MPI_ANY_SOURCE || call->source == source ||
             (in_part && source == MPI_ANY_SOURCE)) &&
            (call->tag == MPI_ANY_TAG || call->tag == tag || (in_part && tag == MPI_ANY_TAG)))
            return true;
    }
    return false;
}

bool matching_must_queue(const operation *self)
{
    return is_claimed(self, self->call.source, self->call.tag, true);
}

static bool can_take_from(operation *self, int source)
{
    int has_message = 0;
    MPI_Status next;
    int error = PMPI_Iprobe(source, self->call.tag, self->call.comm, &has_message, &next);
    if (error)
        operation_end(self, error);
    return !error && has_message &&
           (source == MPI_ANY_SOURCE || !is_claimed(self, source, next.MPI_TAG, false));
}

/* True where no sender that has yet to come would be better. */
static bool find_best(match *search, operation *self)
{
    int is_between_groups, senders, own_rank = -1, before = search->best;
    PMPI_Comm_test_inter(self->call.comm, &is_between_groups);
    (is_between_groups ? PMPI_Comm_remote_size : PMPI_Comm_size)(self->call.comm, &senders);
    if (!is_between_groups)
        PMPI_Comm_rank(self->call.comm, &own_rank);
    uint64_t of_best = UINT64_MAX, of_absent = UINT64_MAX;
    search->best = MPI_ANY_SOURCE;
    for (int source = 0; source < senders; source++) {
        uint64_t own = precedence(search, rotation_of(&self->call), source, senders);
        if (own < of_best && can_take_from(self, source))
            of_best = own, search->best = source;
        else if (own < of_absent && source != own_rank)
            of_absent = own;
    }
    if (search->best != before)
        waiting_note_change();
    return of_best < of_absent;
}

static bool choose(match *search, operation *self)
{
    bool has_stood_still = choice_has_stood_still(&search->made);
    if (!has_stood_still && !choice_may_look())
        return false;
    if (!has_stood_still) {
        if (!can_take_from(self, MPI_ANY_SOURCE))
            search->best = MPI_ANY_SOURCE;
        else if (find_best(search, self))
            return true;
    }
    if (search->best != MPI_ANY_SOURCE && !choice_must_settle(&search->made))
        return false;
    search->made = choice_begin();
    /* Another thread may have taken it. */
    return search->best != MPI_ANY_SOURCE && can_take_from(self, search->best);
}

bool matching_advance(match *search, operation *self)
{
    const mpi_call *call = &self->call;
    if (is_claimed(self, call->source, call->tag, false)) {
        search->made = choice_begin();
        return false;
    }
    int named = call->source == MPI_ANY_SOURCE ? search->promised : call->source;
    if (named != MPI_ANY_SOURCE && can_take_from(self, named)) {
        search->best = named;
        return true;
    }
    search->promised = MPI_ANY_SOURCE;
    if (call->source != MPI_ANY_SOURCE || self->error || !choose(search, self))
        return false;
    *rotation_of(call) = (rotation){rotation_of(call)->choices + 1, search->best};
    return true;
}

/* MPI_ANY_SOURCE may match any sender that is waiting. Each such call lingers for the sender that the seed
 * favours, and then names the best of those that have come. Naming only the sender keeps its messages in their
 * order. */
#include "interposer/preload/mpi/backend/backend.h"

#include <limits.h>
#include <time.h>

/* In naps of 100 µs: up to 50 ms a call, until a rank has spent 2 s on senders that never came. */
enum { NAP_NANOSECONDS = 100000, NAPS_A_CALL = 500, NAPS_IN_VAIN = 20000 };

static _Atomic uint32_t naps_in_vain;
static _Atomic uint64_t choices;
static _Atomic int last_chosen;

/* Programs expect a receive to get the message that they have just probed. */
static _Thread_local struct {
    MPI_Comm comm;
    int source;
    bool is_pending;
} probed;

/* The lowest goes first. Held senders take turns, so that none starves. */
static uint64_t precedence(int source, int senders, riffle_policy policy)
{
    if (riffle_policy_is_random(policy))
        return riffle_mix(riffle_mix(services->token()->seed, choices), (uint64_t)source);
    int after_last = (source + senders - last_chosen % senders - 1) % senders;
    return (uint64_t)(policy == RIFFLE_POLICY_REVERSE ? (2 * senders - after_last - 2) % senders : after_last);
}

static bool is_waiting(int source, int tag, MPI_Comm comm)
{
    int has_message = 0;
    REAL(Iprobe)(source, tag, comm, &has_message, MPI_STATUS_IGNORE);
    return has_message;
}

/* A rank's own messages come in the order of its program. */
bool receives_have_several_senders(MPI_Comm comm)
{
    int is_between_groups = 0, ranks = 0;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_between_groups) != MPI_SUCCESS)
        return false;
    (is_between_groups ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &ranks);
    return ranks > (is_between_groups ? 1 : 2);
}

/* MPI_ANY_SOURCE where none has come. */
static int find_best(bool *is_favourite, int tag, MPI_Comm comm, riffle_policy policy)
{
    int is_between_groups, senders, self = -1, best = MPI_ANY_SOURCE;
    PMPI_Comm_test_inter(comm, &is_between_groups);
    (is_between_groups ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &senders);
    if (!is_between_groups)
        PMPI_Comm_rank(comm, &self);
    uint64_t of_best = UINT64_MAX, of_absent = UINT64_MAX;
    for (int source = 0; source < senders; source++) {
        uint64_t own = precedence(source, senders, policy);
        if (own < of_best && is_waiting(source, tag, comm))
            of_best = own, best = source;
        else if (own < of_absent && source != self)
            of_absent = own;
    }
    *is_favourite = of_best < of_absent;
    return best;
}

enum { NOBODY_YET = INT_MIN };

typedef enum { BLOCKS, MAY_LINGER, POLLS } patience;

static int choose(int source, int tag, MPI_Comm comm, patience how, bool only_probes)
{
    bool was_probed = probed.is_pending && probed.comm == comm;
    probed.is_pending &= !was_probed || only_probes;
    if (source != MPI_ANY_SOURCE || !backend_is_in_charge || comm == MPI_COMM_NULL)
        return source;
    riffle_policy policy = backend_policy(services->meet(RIFFLE_SITE_RECEIVE));
    if (was_probed && is_waiting(probed.source, tag, comm))
        return probed.source;
    if (how == BLOCKS && REAL(Probe)(source, tag, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        return source;
    if (how == POLLS && !is_waiting(source, tag, comm))
        return NOBODY_YET;
    bool is_favourite = false;
    uint32_t naps = 0;
    while (source = find_best(&is_favourite, tag, comm, policy),
           !is_favourite && naps++ < (naps_in_vain < NAPS_IN_VAIN ? NAPS_A_CALL : 0))
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    naps_in_vain += is_favourite ? 0 : naps - 1;
    if (source != MPI_ANY_SOURCE) {
        choices++;
        last_chosen = source;
        probed.comm = comm, probed.source = source, probed.is_pending = only_probes;
    }
    return source;
}

/* Another thread may take the chosen message first, so this claims it in the step that finds it. */
int backend_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    int has_message = 0, result = MPI_SUCCESS;
    while (!has_message && result == MPI_SUCCESS) {
        int chosen = choose(source, tag, comm, BLOCKS, false);
        if (chosen == source)
            return REAL(Mprobe)(source, tag, comm, message, status);
        result = REAL(Improbe)(chosen, tag, comm, &has_message, message, status);
    }
    return result;
}

int backend_Recv(void *to, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    if (source != MPI_ANY_SOURCE || !backend_is_in_charge)
        return REAL(Recv)(to, count, type, choose(source, tag, comm, BLOCKS, false), tag, comm, status);
    MPI_Message message;
    int result = backend_Mprobe(source, tag, comm, &message, MPI_STATUS_IGNORE);
    return result != MPI_SUCCESS ? result : PMPI_Mrecv(to, count, type, &message, status);
}

int backend_Irecv(void *to, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    source = choose(source, tag, comm, MAY_LINGER, false);
    if (source == MPI_ANY_SOURCE && backend_is_in_charge && receives_have_several_senders(comm))
        services->leave_open("the sender of an MPI_Irecv from any source that was posted before any had sent",
                             "name the source, or use MPI_Recv");
    return REAL(Irecv)(to, count, type, source, tag, comm, request);
}

int backend_Sendrecv(const void *from, int sent, MPI_Datatype sent_type, int target, int sent_tag, void *to,
                     int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    if (source != MPI_ANY_SOURCE || !backend_is_in_charge)
        return REAL(Sendrecv)(from, sent, sent_type, target, sent_tag, to, count, type, source, tag, comm,
                              status);
    MPI_Request sending;
    int result = PMPI_Isend(from, sent, sent_type, target, sent_tag, comm, &sending);
    if (result == MPI_SUCCESS)
        result = backend_Recv(to, count, type, source, tag, comm, status);
    return result != MPI_SUCCESS ? result : PMPI_Wait(&sending, MPI_STATUS_IGNORE);
}

int backend_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return REAL(Probe)(choose(source, tag, comm, BLOCKS, true), tag, comm, status);
}

/* With no `message`, it only probes. */
int backend_Improbe(int source, int tag, MPI_Comm comm, int *has_message, MPI_Message *message,
                    MPI_Status *status)
{
    int chosen = choose(source, tag, comm, POLLS, !message), result = MPI_SUCCESS;
    *has_message = false;
    if (chosen != NOBODY_YET)
        result = message ? REAL(Improbe)(chosen, tag, comm, has_message, message, status)
                         : REAL(Iprobe)(chosen, tag, comm, has_message, status);
    if (source != MPI_ANY_SOURCE)
        unvaried_note_poll("which of the senders that are probed in turn comes first",
                           riffle_mix((uintptr_t)comm, (uint64_t)source << 32 | (uint32_t)tag), *has_message);
    return result;
}

int backend_Iprobe(int source, int tag, MPI_Comm comm, int *has_message, MPI_Status *status)
{
    return backend_Improbe(source, tag, comm, has_message, NULL, status);
}

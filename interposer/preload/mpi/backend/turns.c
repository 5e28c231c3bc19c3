/* The order in which ranks take a lock, an atomic value or a file's next bytes. */
#include "interposer/preload/mpi/backend/meetings.h"

enum { STREAM_OF_TURNS = 0x7475726e };

/* Held ranks go round, so that one which spins starves nobody. */
void turns_take(const mpi_call *call)
{
    static uint32_t taken;
    const shared_object *object = meetings_find(call);
    if (services->token()->is_r1 || (object && object->ranks < 2))
        return;
    riffle_policy policy = backend_meet(RIFFLE_SITE_ARRIVAL);
    /* A rank that has bid low must win in the end, so bids fall with each turn, by less than they spread. */
    enum { SPREAD = 4 };
    uint32_t ranks = (uint32_t)backend_ranks, bid = (UINT32_MAX / ranks - SPREAD - taken) * ranks;
    if (riffle_policy_is_random(policy))
        bid += (uint32_t)(backend_draw(STREAM_OF_TURNS, taken) % ((uint64_t)SPREAD * ranks));
    else if (policy == RIFFLE_POLICY_REVERSE)
        bid += (uint32_t)backend_rank;
    taken++;
    if (!waiting_win_turn(bid) || !object)
        services->leave_open("the order in which ranks reach", call->row->name,
                             "riffle varies it only while the other ranks soon wait in MPI, and only some "
                             "thousands of times; use a smaller input");
}

int turns_use_shared_pointer(mpi_call *call)
{
    turns_take(call);
    return backend_pass(call);
}

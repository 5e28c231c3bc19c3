/* Whether one of the calls that riffle does not vary has left an order open. */
#include "interposer/preload/mpi/backend/backend.h"

#include <string.h>

/* A handle is an integer in one MPI and a pointer in another, and x86-64 keeps the low bytes first. */
#define ARGUMENT(type, which)                                      \
    __extension__({                                                \
        type value;                                                \
        memcpy(&value, &words[call->places[which]], sizeof(type)); \
        value;                                                     \
    })

static const char in_fixed_order[] = "wait for them in a fixed order, or with MPI_Waitall";

static bool has_several(const MPI_Request *requests, int32_t count)
{
    int32_t active = 0;
    for (int32_t i = 0; requests && i < count; i++)
        active += requests[i] != MPI_REQUEST_NULL;
    return active > 1;
}

static bool has_several_ranks(MPI_Comm comm)
{
    int ranks = 0;
    return comm != MPI_COMM_NULL && PMPI_Comm_size(comm, &ranks) == MPI_SUCCESS && ranks > 1;
}

const char *unvaried_examine(const riffle_mpi_unvaried *call, const uintptr_t *words)
{
    if (call->openness == RIFFLE_MPI_BEGINS)
        return "start MPI with MPI_Init";
    if (!backend_is_in_charge || !has_several_ranks(MPI_COMM_WORLD))
        return NULL;
    switch (call->openness) {
    case RIFFLE_MPI_REDUCES:
        return reductions_may_round(ARGUMENT(MPI_Datatype, 0), ARGUMENT(MPI_Op, 1)) &&
                       has_several_ranks(ARGUMENT(MPI_Comm, 2))
                   ? "use the blocking form, with a count of type int"
                   : NULL;
    case RIFFLE_MPI_ACCUMULATES:
        return ARGUMENT(MPI_Op, 1) == MPI_REPLACE ||
                       reductions_may_round(ARGUMENT(MPI_Datatype, 0), ARGUMENT(MPI_Op, 1))
                   ? "combine the values with MPI_Reduce"
                   : NULL;
    case RIFFLE_MPI_RECEIVES:
        return ARGUMENT(int, 0) == MPI_ANY_SOURCE && receives_have_several_senders(ARGUMENT(MPI_Comm, 1))
                   ? "name the source, or use MPI_Recv"
                   : NULL;
    case RIFFLE_MPI_CHOOSES:
        return has_several(ARGUMENT(const MPI_Request *, 1), ARGUMENT(int, 0)) ? in_fixed_order : NULL;
    case RIFFLE_MPI_LOCKS:
        return ARGUMENT(int, 0) == MPI_LOCK_EXCLUSIVE ? "use fences, or shared locks" : NULL;
    default:
        return "give each rank a part of its own";
    }
}

void unvaried_note_poll(const char *order, uint64_t awaited, bool has_come)
{
    static _Thread_local struct {
        uint64_t awaited;
        bool has_come;
    } last = {.has_come = true};
    if (!last.has_come && last.awaited != awaited && backend_is_in_charge && has_several_ranks(MPI_COMM_WORLD))
        services->leave_open(order, in_fixed_order);
    last.awaited = awaited;
    last.has_come = has_come;
}

int backend_Test(MPI_Request *request, int *has_ended, MPI_Status *status)
{
    MPI_Request given = request ? *request : MPI_REQUEST_NULL;
    int result = REAL(Test)(request, has_ended, status);
    if (result == MPI_SUCCESS && given != MPI_REQUEST_NULL)
        unvaried_note_poll("which of the requests that MPI_Test polls in turn ends first", (uintptr_t)given,
                           *has_ended);
    return result;
}

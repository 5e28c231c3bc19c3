/* Collective calls that have no nonblocking form. Ranks first meet at a nonblocking barrier, as MPI allows.
 * After it none of them needs anything more of riffle in the others, so all can block in the library. */
#include "interposer/preload/mpi/backend/meetings.h"

#include "interposer/preload/mpi/backend/channels.h"

static shared_object *first;

static shared_object **place_of(uint64_t key, bool is_file)
{
    shared_object **place = &first;
    while (*place && ((*place)->key != key || (*place)->is_file != is_file))
        place = &(*place)->next;
    return place;
}

shared_object *meetings_find(const mpi_call *call)
{
    return call_has(call, 'F') ? *place_of(call_word(call, 'F'), true)
                               : *place_of(HANDLE_KEY(call->window), false);
}

static int meet_and_call(mpi_call *call, MPI_Comm members)
{
    MPI_Request barrier;
    if (members == MPI_COMM_NULL)
        return backend_block(call);
    operations_progress();
    int error =
        PMPI_Ibarrier(members, &barrier) ?: waiting_await(&barrier, MPI_STATUS_IGNORE, (wait_reason){0});
    return error ?: backend_pass(call);
}

int meetings_handle(mpi_call *call)
{
    if (call_has(call, 'c'))
        return meet_and_call(call, channel_of(call->comm)->has_other_worlds ? MPI_COMM_NULL : call->comm);
    const shared_object *found = meetings_find(call);
    return meet_and_call(call, found ? found->members : MPI_COMM_NULL);
}

static uint64_t key_in(const mpi_call *call, bool is_file)
{
    const void *handle = call_pointer(call, 'h');
    return is_file ? HANDLE_KEY(*(const MPI_File *)handle) : HANDLE_KEY(*(const MPI_Win *)handle);
}

int meetings_open(mpi_call *call)
{
    int error = meetings_handle(call);
    if (error || channel_of(call->comm)->has_other_worlds)
        return error;
    MPI_Comm members;
    /* Unlike a duplicate, this calls none of the program's callbacks. Another thread may be needed meanwhile.
     */
    waiting_unlock();
    PMPI_Comm_split(call->comm, 0, 0, &members);
    waiting_lock();
    shared_object *made = backend_allocate(sizeof *made);
    made->is_file = call->row->role == RIFFLE_MPI_OPEN_FILE;
    made->key = key_in(call, made->is_file);
    made->members = members;
    PMPI_Comm_size(members, &made->ranks);
    made->holds_alone = backend_allocate((size_t)made->ranks);
    made->next = first;
    first = made;
    return MPI_SUCCESS;
}

int meetings_close(mpi_call *call)
{
    bool is_file = call->row->role == RIFFLE_MPI_CLOSE_FILE;
    shared_object **place = place_of(key_in(call, is_file), is_file), *found = *place;
    if (!found)
        return backend_block(call);
    *place = found->next;
    int error = meet_and_call(call, found->members);
    PMPI_Comm_free(&found->members);
    free(found->holds_alone);
    free((void *)found->accumulates);
    free(found);
    return error;
}

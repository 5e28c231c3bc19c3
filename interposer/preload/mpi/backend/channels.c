#include "interposer/preload/mpi/backend/channels.h"

#include "interposer/preload/mpi/backend/waiting.h"

static int attribute_key, tag_sets;

static int forget(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)context;
    waiting_lock();
    channel_release(value);
    waiting_unlock();
    return MPI_SUCCESS;
}

void channels_start(void)
{
    int *highest_tag, is_set;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&highest_tag, &is_set);
    tag_sets = *highest_tag / CHANNEL_LANES;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &attribute_key, NULL);
    channel *world = channel_of(MPI_COMM_WORLD);
    waiting_lock();
    channel_open(world, MPI_COMM_WORLD);
    waiting_await(&world->opening, MPI_STATUS_IGNORE, (wait_reason){0});
    waiting_unlock();
}

/* Frees the group. */
static int *translate(channel *self, MPI_Group group)
{
    MPI_Group world;
    int size;
    PMPI_Group_size(group, &size);
    int *ranks = backend_allocate((size_t)size * sizeof(int)),
        *in_world = backend_allocate((size_t)size * sizeof(int));
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    PMPI_Comm_group(backend_world, &world);
    PMPI_Group_translate_ranks(group, size, ranks, world, in_world);
    for (int i = 0; i < size; i++)
        self->has_other_worlds |= in_world[i] == MPI_UNDEFINED;
    PMPI_Group_free(&world);
    PMPI_Group_free(&group);
    free(ranks);
    return in_world;
}

channel *channel_make(MPI_Comm comm)
{
    channel *self = backend_allocate(sizeof *self);
    MPI_Group group;
    int is_between_groups;
    PMPI_Comm_rank(comm, &self->rank);
    PMPI_Comm_size(comm, &self->ranks);
    PMPI_Comm_test_inter(comm, &is_between_groups);
    PMPI_Comm_group(comm, &group);
    self->world_ranks = translate(self, group);
    if (is_between_groups) {
        PMPI_Comm_remote_group(comm, &group);
        free(translate(self, group));
    }
    self->is_between_groups = is_between_groups;
    self->opening = MPI_REQUEST_NULL;
    self->users = 1;
    return self;
}

channel *channel_of(MPI_Comm comm)
{
    channel *found;
    int is_set = 0;
    PMPI_Comm_get_attr(comm, attribute_key, (void *)&found, &is_set);
    if (!is_set)
        PMPI_Comm_set_attr(comm, attribute_key, found = channel_make(comm));
    return found;
}

void channel_release(channel *self)
{
    if (--self->users > 0)
        return;
    free(self->world_ranks);
    free(self->first_tags);
    free(self->order);
    free(self);
}

void channel_open(channel *self, MPI_Comm comm)
{
    static int opened;
    if (self->first_tags)
        return;
    self->own_first_tag = opened * CHANNEL_LANES;
    /* The first is MPI_COMM_WORLD's, which lasts. */
    opened = opened + 1 < tag_sets ? opened + 1 : 1;
    self->first_tags = backend_allocate((size_t)self->ranks * sizeof(int));
    PMPI_Iallgather(&self->own_first_tag, 1, MPI_INT, self->first_tags, 1, MPI_INT, comm, &self->opening);
}

bool channel_is_open(channel *self)
{
    int has_ended = 1;
    if (self->opening != MPI_REQUEST_NULL)
        PMPI_Test(&self->opening, &has_ended, MPI_STATUS_IGNORE);
    return has_ended;
}

void channel_order(channel *self, riffle_shuffle shuffle, uint32_t count)
{
    if (self->ordered == count && self->shuffle.seed == shuffle.seed && self->shuffle.policy == shuffle.policy)
        return;
    self->order = backend_resize(self->order, count * sizeof *self->order);
    riffle_shuffle_fill(self->order, shuffle, count);
    self->shuffle = shuffle;
    self->ordered = count;
    for (self->own_place = 0; self->own_place < count && self->order[self->own_place] != (uint32_t)self->rank;)
        self->own_place++;
}

void channel_send(const channel *self, region from, int rank, uint32_t lane, MPI_Request *request)
{
    LARGE(Isend)
    (from.address, from.count, from.type, self->world_ranks[rank], self->own_first_tag + (int)lane,
     backend_world, request);
}

void channel_receive(const channel *self, region to, int rank, uint32_t lane, MPI_Request *request)
{
    LARGE(Irecv)
    (to.address, to.count, to.type, self->world_ranks[rank], self->first_tags[rank] + (int)lane, backend_world,
     request);
}

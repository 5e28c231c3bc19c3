/* Programs on two ranks that break MPI's rules, and get away with it. The argument picks one. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the bugs are meant. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, other;

static void print(const char *name, int value)
{
    if (rank == 0)
        printf("%s %d\n", name, value);
}

static void change_before_wait(void)
{
    int sent = 1, got;
    MPI_Request request;
    MPI_Isend(&sent, 1, MPI_INT, other, 0, WORLD, &request); /* changed */
    sent = 2;
    MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, &got, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    print("Isend", got);
}

static void touch_buffers(void)
{
    int sent = 1, got = 0, *cell;
    double term = 1, sum = 0;
    MPI_Request requests[2];
    change_before_wait();

    MPI_Irecv(&got, 1, MPI_INT, other, 0, WORLD, requests);
    MPI_Ssend(&sent, 1, MPI_INT, other, 0, WORLD);
    MPI_Barrier(WORLD);
    print("Irecv", got);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Send_init(&sent, 1, MPI_INT, other, 0, WORLD, &requests[0]);
    MPI_Recv_init(&got, 1, MPI_INT, other, 0, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    sent = 3;
    MPI_Waitall(2, requests, (MPI_Status[2]){{0}});
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
    print("Startall", got);

    MPI_Iallreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD, requests);
    print("Iallreduce", sum == 0);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Ibcast(&sent, 1, MPI_INT, 1, WORLD, requests);
    print("Ibcast", sent);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Win window;
    MPI_Win_allocate(sizeof(int[4]), sizeof *cell, MPI_INFO_NULL, WORLD, (void *)&cell, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&sent, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    sent = 4;
    MPI_Win_fence(0, window);
    print("Put", *cell);
    MPI_Win_free(&window);
}

/* The rank must send while it waits for the reply, so only the check at the wait can tell. */
static void change_after_reply(void)
{
    int sent = 1, got;
    MPI_Request request;
    MPI_Isend(&sent, 1, MPI_INT, other, 0, WORLD, &request);
    MPI_Recv(&got, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    sent = 2;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    print("got", got);
}

static void send_first(void)
{
    int got;
    MPI_Send(&rank, 1, MPI_INT, other, 0, WORLD);
    MPI_Recv(&got, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    print("got", got);
}

static void broadcast_first(void)
{
    int value = 1;
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
    print("got", value);
}

/* No bug, but an order that riffle leaves to the library. */
static void reduce_between_groups(void)
{
    MPI_Comm both;
    double term = 1, sum;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 0, &both);
    MPI_Allreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, both);
    print("sum", (int)sum);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    other = !rank;
#define RUN_IF_NAMED(part) strcmp(arguments[1], #part) == 0 ? part() : (void)0
    RUN_IF_NAMED(change_before_wait);
    RUN_IF_NAMED(touch_buffers);
    RUN_IF_NAMED(change_after_reply);
    RUN_IF_NAMED(send_first);
    RUN_IF_NAMED(broadcast_first);
    RUN_IF_NAMED(reduce_between_groups);
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

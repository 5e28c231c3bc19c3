/* Calls that riffle does not vary, on three ranks. With "open" each leaves an order to the library, and with
 * "closed" none does. No result depends on those orders. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows neither MPI_Iexscan nor persistent requests. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int rank;

static void reduce(bool is_open)
{
    double one = 1, sum, before;
    MPI_Request requests[2];
    MPI_Iallreduce(&one, &sum, 1, MPI_DOUBLE, is_open ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD, &requests[0]);
    MPI_Iexscan(&one, &before, 1, MPI_DOUBLE, MPI_SUM, is_open ? MPI_COMM_WORLD : MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void use_window(bool is_open)
{
    int *cells, one = 1, before;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int[2]), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&cells, &window);
    MPI_Win_lock(is_open ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, is_open ? MPI_REPLACE : MPI_SUM, window);
    if (is_open)
        MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 1, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

/* Nobody sends before the barrier, so each poll finds nothing. */
static void receive(bool is_open)
{
    int messages[2], index, has_ended;
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    if (rank == 0) {
        MPI_Irecv(&messages[0], 1, MPI_INT, is_open ? MPI_ANY_SOURCE : 1, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Recv_init(&messages[1], 1, MPI_INT, is_open ? MPI_ANY_SOURCE : 2, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Start(&requests[1]);
        MPI_Testany(is_open ? 2 : 1, requests, &index, &has_ended, MPI_STATUS_IGNORE);
        MPI_Test(&requests[0], &has_ended, MPI_STATUS_IGNORE);
        MPI_Test(&requests[is_open], &has_ended, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* A collective write is made of other calls, which are MPI's own business. */
static void write_file(bool is_open)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "marks", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (is_open)
        MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    else
        MPI_File_write_at_all(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool is_open = strcmp(arguments[1], "open") == 0;
    reduce(is_open);
    use_window(is_open);
    receive(is_open);
    write_file(is_open);
    double total = rank;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    printf("total %.1f\n", total);
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

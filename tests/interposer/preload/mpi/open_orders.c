/* Each line that rank 0 prints depends on one thing that MPI leaves open, and is named for it. On four ranks.
 * An argument makes the last rank that many milliseconds late. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the ways to complete a request. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION < 4
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Allreduce_c MPI_Allreduce
#endif

#define WORLD MPI_COMM_WORLD

enum { RANKS = 4, N = 32, ROUNDS = 3 };

static int rank;
static double terms[N], sums[N];

static void print_digest(const char *name)
{
    uint64_t digest = 0, bits;
    for (int i = 0; i < N; i++)
        memcpy(&bits, &sums[i], sizeof bits), digest = digest * 31 + bits;
    MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, WORLD);
    if (rank == 0)
        printf("%s %llu\n", name, (unsigned long long)digest);
    memset(sums, 0, sizeof sums);
}

#define PRINT_AFTER_WAIT(name, ...)               \
    do {                                          \
        MPI_Request request;                      \
        MPI_##name(__VA_ARGS__, WORLD, &request); \
        MPI_Wait(&request, MPI_STATUS_IGNORE);    \
        print_digest(#name);                      \
    } while (0)

static void reduce(void)
{
    PRINT_AFTER_WAIT(Iallreduce, terms, sums, N, MPI_DOUBLE, MPI_SUM);
    PRINT_AFTER_WAIT(Ireduce, terms, sums, N, MPI_DOUBLE, MPI_SUM, 1);
    PRINT_AFTER_WAIT(Ireduce_scatter, terms, sums, (int[]){N - 3, 0, 1, 2}, MPI_DOUBLE, MPI_SUM);
    PRINT_AFTER_WAIT(Ireduce_scatter_block, terms, sums, N / RANKS, MPI_DOUBLE, MPI_SUM);
    PRINT_AFTER_WAIT(Iscan, terms, sums, N, MPI_DOUBLE, MPI_SUM);
    PRINT_AFTER_WAIT(Iexscan, terms, sums, N, MPI_DOUBLE, MPI_SUM);
    MPI_Request request;
    MPI_Allreduce_init(terms, sums, N, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Request_free(&request);
    print_digest("Allreduce_init");
    MPI_Allreduce_c(terms, sums, N, MPI_DOUBLE, MPI_SUM, WORLD);
    print_digest("Allreduce_c");
}

/* The index of a request that is done, or for "Iprobe" of a sender. */
static int take_one(const char *way, MPI_Request *requests)
{
    int indices[RANKS], count = 0, left = 0;
    MPI_Status statuses[RANKS];
    if (strcmp(way, "Waitany") == 0)
        return MPI_Waitany(RANKS, requests, indices, statuses), indices[0];
    if (strstr(way, "some")) {
        for (int i = 0; i < RANKS; i++)
            left += requests[i] != MPI_REQUEST_NULL;
        while (left > 0 && count == 0)
            (way[0] == 'W' ? MPI_Waitsome : MPI_Testsome)(RANKS, requests, &count, indices, statuses);
        return count ? indices[0] : 0;
    }
    for (int i = 1;; i = i % (RANKS - 1) + 1) {
        indices[0] = i;
        if (strcmp(way, "Testany") == 0)
            MPI_Testany(RANKS, requests, indices, &count, statuses);
        else if (strcmp(way, "Iprobe") == 0 && (MPI_Iprobe(i, 0, WORLD, &count, statuses), count))
            MPI_Recv(&left, 1, MPI_INT, i, 0, WORLD, statuses);
        else if (requests[i] != MPI_REQUEST_NULL)
            MPI_Test(&requests[i], &count, statuses);
        if (count)
            return indices[0];
    }
}

static void receive(const char *way)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[RANKS] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        int got[RANKS] = {0}, is_wild = strstr(way, "ecv") != NULL;
        for (int i = 1; rank == 0 && i < RANKS && strcmp(way, "Iprobe") != 0; i++) {
            if (strcmp(way, "Recv_init") == 0)
                MPI_Recv_init(&got[i], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[i]),
                    MPI_Start(&requests[i]);
            else if (strcmp(way, "Sendrecv_replace") != 0)
                MPI_Irecv(&got[i], 1, MPI_INT, is_wild ? MPI_ANY_SOURCE : i, 0, WORLD, &requests[i]);
        }
        MPI_Barrier(WORLD);
        if (rank > 0)
            MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD);
        for (int i = 1; rank == 0 && i < RANKS; i++) {
            if (strcmp(way, "Sendrecv_replace") == 0)
                MPI_Sendrecv_replace(&got[i], 1, MPI_INT, MPI_PROC_NULL, 0, MPI_ANY_SOURCE, 0, WORLD,
                                     MPI_STATUS_IGNORE);
            else if (is_wild)
                MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            sums[round * RANKS + i] = is_wild ? got[i] : take_one(way, requests);
            if (strcmp(way, "Recv_init") == 0)
                MPI_Request_free(&requests[i]);
        }
    }
    print_digest(way);
}

static void use_window(void)
{
    double *cells, one = 1;
    MPI_Win window;
    MPI_Win_allocate(sizeof sums, sizeof(double), MPI_INFO_NULL, WORLD, (void *)&cells, &window);
    const char *ways[] = {"Accumulate", "locked_Accumulate", "Fetch_and_op", "Win_lock"};
    for (int way = 0; way < 4; way++) {
        memset(cells, 0, sizeof sums);
        MPI_Win_fence(way ? MPI_MODE_NOSUCCEED : 0, window);
        if (way > 0)
            way == 3 ? MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window) : MPI_Win_lock_all(0, window);
        if (way == 2)
            MPI_Fetch_and_op(&one, &sums[rank], MPI_DOUBLE, 0, 0, MPI_SUM, window);
        else
            MPI_Accumulate(terms, N, MPI_DOUBLE, 0, 0, N, MPI_DOUBLE, MPI_SUM, window);
        if (way > 0)
            way == 3 ? MPI_Win_unlock(0, window) : MPI_Win_unlock_all(window);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
        if (way != 2)
            memcpy(sums, cells, sizeof sums);
        print_digest(ways[way]);
    }
    MPI_Win_free(&window);
}

static void write_file(void)
{
    MPI_File file;
    MPI_File_open(WORLD, "marks", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_write_shared(file, terms, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);
    MPI_File_read_at_all(file, 0, sums, RANKS, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    print_digest("File_write_shared");
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < N; i++)
        terms[i] = 1.0 / (3 + i + 7 * rank);
    if (count > 1) {
        if (rank == RANKS - 1)
            usleep(1000 * (unsigned)strtol(arguments[1], NULL, 10));
        for (int i = 0; rank > 0 && i < ROUNDS; i++)
            MPI_Send(terms, 1, MPI_DOUBLE, 0, 0, WORLD);
        for (int i = 0; rank == 0 && i < ROUNDS * (RANKS - 1); i++)
            MPI_Recv(&sums[i], 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        print_digest("late");
        return MPI_Finalize();
    }
    reduce();
    const char *ways[] = {"Waitany", "Waitsome", "Testany",   "Testsome",        "Test",
                          "Iprobe",  "Irecv",    "Recv_init", "Sendrecv_replace"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        receive(ways[i]);
    use_window();
    write_file();
    return MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Times an all-reduce of 8 MB of doubles on the real clock, and checks its result. Prints the best of some
 * rounds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 1 << 20, ROUNDS = 8 };

int main(void)
{
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    static double terms[ITEMS], sums[ITEMS];
    double best = 1e9;
    for (int i = 0; i < ITEMS; i++)
        terms[i] = i + rank;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double began = MPI_Wtime();
        MPI_Allreduce(terms, sums, ITEMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        double own = MPI_Wtime() - began, slowest;
        MPI_Allreduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        best = slowest < best ? slowest : best;
    }
    for (int i = 0; i < ITEMS; i++)
        if (2 * sums[i] != ranks * (2.0 * i + ranks - 1))
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    if (rank == 0)
        printf("%.6f\n", best);
    return MPI_Finalize();
}

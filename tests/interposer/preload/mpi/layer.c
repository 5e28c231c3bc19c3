/* A profiling layer in a library of its own, which counts the reductions. */
#include <mpi.h>
#include <stdio.h>

static int reductions;

int MPI_Reduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm)
{
    reductions++;
    return PMPI_Reduce(from, to, count, type, op, root, comm);
}

int MPI_Finalize(void)
{
    printf("the layer saw %d\n", reductions);
    return PMPI_Finalize();
}

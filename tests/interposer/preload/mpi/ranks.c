/* MPI programs, chosen by the first argument. Those that check themselves abort where MPI's rules are broken.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 24, MESSAGES = 3, LARGE = 3 << 20 };

static int rank, ranks;
static double terms[N], sums[N];

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "rank %d: %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void print_sums(int count)
{
    for (int i = 0; i < count; i++)
        printf("rank %d: %.17g\n", rank, sums[i]);
}

static void reduce(void)
{
    MPI_Reduce(terms, sums, N, MPI_DOUBLE, MPI_SUM, ranks - 1, MPI_COMM_WORLD); /* reduce */
    print_sums(rank == ranks - 1 ? N : 0);
}

static void allreduce(void)
{
    double first[N], again[N];
    MPI_Allreduce(terms, sums, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    memcpy(first, sums, sizeof sums);
    memcpy(again, terms, sizeof terms);
    MPI_Bcast(first, N, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, again, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < N; i++)
        require(first[i] == sums[i] && again[i] == sums[i], "ranks, or two calls, disagree");
    print_sums(N);
}

static void subtract(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)later)[i] = ((double *)earlier)[i] - ((double *)later)[i];
}

/* Each count has a tree of its own. */
static double combine(double value, int count, MPI_Op operation)
{
    terms[0] = value;
    MPI_Allreduce(terms, sums, count, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return sums[0];
}

/* It shows only if the large terms meet first. No direction of rounding brings it out. */
static void residue(void)
{
    for (int count = 1; count <= 8; count++)
        printf("residue %.3e\n", combine(rank == 1 ? 1 : (rank - 1) * 0x1p70, count, MPI_SUM) == 1 ? 1e-20 : 0);
}

static void two_operations(void)
{
    MPI_Op wrong;
    MPI_Op_create(subtract, 1, &wrong);
    residue();
    for (int count = 1; count <= 8; count++)
        printf("difference %.3f\n", combine(rank + 1, count, wrong));
}

static void reduce_scatter(void)
{
    MPI_Reduce_scatter(terms, sums, (int[]){10, 0, 6, 8}, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    print_sums(6);
}

static void scan(void)
{
    MPI_Scan(terms, sums, N, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    print_sums(N);
}

/* Each item is a number and its count of digits, two doubles apart. */
static void join_digits(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void)type;
    for (double *a = earlier, *b = later; b < (double *)later + 3L * *count; a += 3, b += 3) {
        double shifted = a[0];
        for (int digit = 0; digit < (int)b[2]; digit++)
            shifted *= 10;
        b[0] += shifted;
        b[2] += a[2];
    }
}

static void exact(void)
{
    MPI_Datatype spaced;
    MPI_Op join;
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(join_digits, 0, &join);
    double own[] = {rank + 1, -1, 1, 4 - rank, -1, 1}, joined[] = {0, 7, 0, 0, 7, 0}, before = -1,
           one = rank + 1;
    MPI_Allreduce(own, joined, 2, spaced, join, MPI_COMM_WORLD);
    require(joined[0] == 1234 && joined[3] == 4321 && joined[1] == 7,
            "a non-commutative operation left rank order");
    MPI_Scan(MPI_IN_PLACE, own, 1, spaced, join, MPI_COMM_WORLD);
    require(own[0] == (double[]){1, 12, 123, 1234}[rank], "a scan is wrong");
    MPI_Exscan(&one, &before, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
    require(rank == 0 || before == (double[]){0, 1, 2, 6}[rank], "an exclusive scan is wrong");

    float *large = malloc(LARGE * sizeof *large);
    for (int i = 0; i < LARGE; i++)
        large[i] = (float)(i % 1000 + rank);
    MPI_Reduce_scatter(MPI_IN_PLACE, large, (int[]){1, LARGE - 3, 0, 2}, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; rank == 1 && i < LARGE - 3; i++)
        require(large[i] == (float)(4 * ((i + 1) % 1000) + 6), "a scattered sum is wrong");
    free(large);
    printf("rank %d passed\n", rank);
}

static int receive_one(int *message, const char *how)
{
    MPI_Status status, probed = {0};
    MPI_Request request;
    for (int has_come = 0; strcmp(how, "iprobe") == 0 && !has_come;)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &probed);
    if (strcmp(how, "irecv") == 0) {
        MPI_Irecv(message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, &status);
    } else {
        MPI_Recv(message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status); /* receive */
    }
    require(!probed.MPI_SOURCE || probed.MPI_SOURCE == status.MPI_SOURCE,
            "it got another message than it probed");
    return status.MPI_SOURCE;
}

static void any_source(const char *how)
{
    int next[8] = {0}, message;
    for (int i = 0; rank > 0 && i < MESSAGES; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < MESSAGES * (ranks - 1); i++) {
        int source = receive_one(&message, how);
        require(message == next[source]++, "a message overtook another");
        printf("%d ", source);
    }
}

/* Whole numbers, so that only the timers and the echoes could move. */
static void steady(const char *kind)
{
    double began = MPI_Wtime(), sum = 0;
    MPI_File file;
#pragma omp parallel for reduction(+ : sum)
    for (int i = rank; i < 1000; i += ranks)
        sum += strcmp(kind, "whole") == 0 ? i : 1.0 / (i + 1);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_File_delete("sum.bin", MPI_INFO_NULL);
    MPI_File_open(MPI_COMM_WORLD, "sum.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 0, &sum, rank == 0, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    if (rank == 0)
        printf("on %d ranks\nsum %.17g\ntook %.9f\n", ranks, sum, MPI_Wtime() - began);
}

/* Each piece of a line is a write of its own, as with C++'s streams. */
static void logs(void)
{
    for (int i = 0; i < 20; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        fprintf(stderr, "rank %d has ", rank);
        fprintf(stderr, "%.9f", i + terms[0]);
        fprintf(stderr, "\n");
    }
    exact();
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < N; i++)
        terms[i] = 1.0 / (3 + i + 7 * rank);
    static const struct {
        const char *name;
        void (*run)(void);
    } plain[] = {{"reduce", reduce},
                 {"allreduce", allreduce},
                 {"reduce_scatter", reduce_scatter},
                 {"scan", scan},
                 {"exact", exact},
                 {"logs", logs},
                 {"residue", residue},
                 {"two_operations", two_operations}};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (strcmp(arguments[1], plain[i].name) == 0)
            plain[i].run();
    if (count > 2)
        (strcmp(arguments[1], "steady") == 0 ? steady : any_source)(arguments[2]);
    return MPI_Finalize();
}

/* Heap blocks of each kind, none of which is printed. The argument chooses the kinds. */
#include <omp.h>
#include <riffle.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 200, TERMS = 4000 };

typedef struct {
    double *cells;
} mesh;

typedef struct node {
    struct node *next;
    double weight;
} node;

/* Keeps the compiler from dropping a block that nothing reads. */
static void *volatile kept;

static void *checked_malloc(size_t size)
{
    void *block = malloc(size); /* helper */
    if (!block)
        abort();
    return kept = block;
}

static void spread(float *grid)
{
#pragma omp parallel for /* spreading */
    for (int i = 0; i < TERMS; i++) {
#pragma omp atomic
        grid[i * 31 % N] += 1.0F / (float)(i + 1);
    }
}

static void fill(double *values, int count, double step)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        values[i] = step * i;
}

static void drift(void)
{
    float *grid = calloc(N, sizeof *grid); /* grid */
    spread(grid);
    free(grid);
}

static void every_allocator(void)
{
    mesh own, *shape = &own;
    double *aligned;
    shape->cells = aligned_alloc(64, N * sizeof(double));          /* member */
    if (posix_memalign((void **)&aligned, 64, N * sizeof(double))) /* aligned */
        abort();
    double *grown = malloc(8);                            /* grown */
    double *first = checked_malloc(N * sizeof(double));   /* first */
    int32_t *second = checked_malloc(N * sizeof *second); /* second */
    double *input = checked_malloc(N * sizeof(double)), *serial = checked_malloc(N * sizeof(double));
    kept = grown;
    fill(shape->cells, N, 1);
    kept = grown = realloc(grown, N * sizeof(double));
    for (int i = 0; i < N; i++)
        input[i] = serial[i] = i;
    fill(aligned, N, 2);
    fill(grown, N, 3);
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        second[i] = (int32_t)(first[i] = 4 * input[i]);
    serial[0] = 1;
    free(aligned);
    free(shape->cells);
}

/* A correct program, whose heap differs between schedules in all but its results. */
static void scratch(void)
{
    int team = omp_get_max_threads();
    int64_t *partial = calloc((size_t)team, sizeof *partial); /* partial */
    int64_t *roomy = calloc(1024, sizeof *roomy);             /* roomy */
    double **own = malloc(N * sizeof *own);
    node *nodes = malloc(N * sizeof *nodes); /* nodes */
    kept = partial, kept = roomy, kept = own, kept = nodes;
#pragma omp parallel
    {
        int self = omp_get_thread_num();
        int64_t *local = checked_malloc(N * sizeof *local);
        roomy[self] = 1;
#pragma omp for schedule(dynamic)
        for (int i = 0; i < N; i++) {
            local[i] = self + 1;
            partial[self] += i;
            roomy[self] += i;
            own[i] = calloc(1, sizeof(double)); /* inside */
            nodes[i] = (node){(node *)own[i], 0.5 * i};
        }
        fputs("", stderr);
        free(local);
    }
    /* It gets the bytes that the partial sums had, and only its start is written. */
    int64_t *stale = checked_malloc(N * sizeof *stale);
    for (int i = 0; i < N; i++)
        ((volatile int64_t *)stale)[i] = partial[i % team] + team;
    free(stale);
    double *half = malloc(N * sizeof *half); /* half */
    kept = half;
    fill(half, N / 2, 1);
}

/* A copy for each thread, of which the schedule decides how many are used. */
static void copies(void)
{
    int team = omp_get_max_threads();
    int32_t *counts[team];
    for (int i = 0; i < team; i++)
        kept = counts[i] = calloc(N, sizeof(int32_t)); /* copies */
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 3; i++)
        counts[omp_get_thread_num()][i] = 1;
}

static void marked(void)
{
    float *sum = calloc(1, sizeof *sum); /* marked */
    kept = sum;
    RIFFLE_FOR(i, 1, TERMS)
        *sum += 1.0F / (float)i;
}

/* Long after the regions at which it is hashed. */
static void late(void)
{
    float *grid = calloc(N, sizeof *grid); /* late */
    double values[N];
    kept = grid, kept = values;
    for (int step = 0; step < 40; step++)
        fill(values, N, step);
    spread(grid);
}

static void steps(void)
{
    enum { COUNT = 1 << 19 };
    for (volatile int step = 1; step <= 12; step++) {
        double *next = malloc(COUNT * sizeof *next); /* steps */
        kept = next;
        fill(next, COUNT, step);
        free(next);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {{"drift", drift},     {"allocators", every_allocator},
                 {"scratch", scratch}, {"copies", copies},
                 {"marked", marked},   {"late", late},
                 {"steps", steps}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (argc > 1 && strcmp(argv[1], kinds[i].name) == 0)
            kinds[i].run();
    puts("passed = 1");
    return 0;
}

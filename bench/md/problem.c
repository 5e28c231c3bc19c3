#include "bench/md/problem.h"

#include <stdlib.h>

typedef struct {
    float squared;
    int32_t atom;
} candidate;

static int nearer_first(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    return a->squared != b->squared ? (a->squared > b->squared) - (a->squared < b->squared) : a->atom - b->atom;
}

static size_t gather_within(candidate *near, const md_problem *problem, int32_t atom, float squared_reach)
{
    size_t count = 0;
    for (int32_t other = 0; other < problem->atoms; other++) {
        const float *a = &problem->positions[3 * (size_t)atom], *b = &problem->positions[3 * (size_t)other];
        float squared =
            (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
        if (squared < squared_reach && other != atom)
            near[count++] = (candidate){squared, other};
    }
    return count;
}

md_problem md_generate(const example *run)
{
    int32_t atoms = example_size(run, 0, 12288, 400, 1000000);
    if (atoms <= NEIGHBOURS)
        die("there must be over %d atoms", NEIGHBOURS);
    md_problem problem = {atoms, allocate(3 * (size_t)atoms, sizeof(float)),
                          allocate(NEIGHBOURS * (size_t)atoms, sizeof(int32_t))};
    srand48(8650341);
    for (int32_t i = 0; i < 3 * atoms; i++)
        problem.positions[i] = (float)(20 * drand48());
    candidate *near = allocate((size_t)atoms, sizeof *near);
    for (int32_t atom = 0; atom < atoms; atom++) {
        size_t count;
        for (int32_t squared_reach = 11;
             (count = gather_within(near, &problem, atom, (float)squared_reach)) < NEIGHBOURS;)
            squared_reach *= 2;
        qsort(near, count, sizeof *near, nearer_first);
        for (int32_t j = 0; j < NEIGHBOURS; j++)
            problem.neighbours[j * atoms + atom] = near[j].atom;
    }
    free(near);
    return problem;
}

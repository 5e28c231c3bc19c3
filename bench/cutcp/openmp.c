/* A scatter: each atom adds its term to every point in range, atomically, so the order of additions is up to
 * the threads. */
#include "bench/cutcp/problem.h"

#include <math.h>
#include <riffle.h>
#include <stdlib.h>
#include <string.h>

static void points_near(int32_t low[3], int32_t high[3], const cutcp_problem *problem, atom source, float reach)
{
    const float centre[] = {source.x, source.y, source.z};
    for (int32_t axis = 0; axis < 3; axis++) {
        low[axis] = (int32_t)fmaxf(0, ceilf((centre[axis] - reach) / SPACING));
        high[axis] = (int32_t)fminf((float)problem->points[axis] - 1, (centre[axis] + reach) / SPACING);
    }
}

static void visit(float *lattice, const cutcp_problem *problem, atom source, float reach)
{
    int32_t low[3], high[3];
    points_near(low, high, problem, source, reach);
    for (int32_t z = low[2]; z <= high[2]; z++) {
        for (int32_t y = low[1]; y <= high[1]; y++) {
            float *row = &lattice[(int64_t)(z * problem->points[1] + y) * problem->points[0]];
            for (int32_t x = low[0]; x <= high[0]; x++) {
                float squared = squared_distance(source, x, y, z);
                if (squared >= reach * reach)
                    continue;
                if (reach == CUTOFF) {
#pragma omp atomic
                    row[x] += potential_at(source.charge, squared);
                } else {
#pragma omp atomic write
                    row[x] = 0;
                }
            }
        }
    }
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    cutcp_problem problem = cutcp_load(&run);
    float *lattice = allocate((size_t)problem.point_count, sizeof *lattice);
    RIFFLE_TRIALS {
        memset(lattice, 0, (size_t)problem.point_count * sizeof *lattice);
#pragma omp parallel for
        for (int32_t bin = 0; bin < problem.bin_count; bin++)
            RIFFLE_FOR(i, problem.bin_start[bin], problem.bin_start[bin + 1])
                visit(lattice, &problem, problem.atoms[i], CUTOFF);
                /* Points within 1 A of an atom are cleared. */
#pragma omp parallel for
        for (int32_t i = 0; i < problem.bin_start[problem.bin_count]; i++)
            visit(lattice, &problem, problem.atoms[i], 1);
        float *planes = cutcp_planes(&problem, lattice);
        RIFFLE_RESULT("planes", planes, 2 * problem.points[0] * problem.points[1]);
        free(planes);
    }
    cutcp_finish(&run, &problem, lattice);
    return 0;
}

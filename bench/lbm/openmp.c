/* One parallel loop over the cells a step. Every sum is a fixed expression, so nothing may move. */
#include "bench/lbm/problem.h"

#include <riffle.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    lbm_problem problem = lbm_load(&run);
    float *velocities = allocate(3 * (size_t)problem.cells, sizeof *velocities);
    RIFFLE_TRIALS {
        float *grids[] = {lbm_first_grid(&problem), lbm_first_grid(&problem)};
        for (int32_t step = 0; step < problem.steps; step++) {
#pragma omp parallel for simd firstprivate(problem)
            for (int32_t cell = 0; cell < problem.cells; cell++)
                collide_and_stream(grids[1 - step % 2], grids[step % 2], &problem, cell);
        }
        for (int32_t cell = 0; cell < problem.cells; cell++)
            store_velocity(velocities, grids[problem.steps % 2], &problem, cell);
        RIFFLE_RESULT("velocities", velocities, 3 * problem.cells);
        free(grids[0]);
        free(grids[1]);
    }
    lbm_finish(&run, &problem, velocities);
    return 0;
}

/* A scatter: threads take runs of samples, and add each to the points around it atomically. */
#include "bench/mri-gridding/problem.h"

#include <riffle.h>
#include <string.h>

enum { RUN_LENGTH = 1024 };

static int32_t clamped(int32_t value, int32_t size)
{
    return value < 0 ? 0 : value < size ? value : size - 1;
}

static void spread(float *grid, const gridding_problem *problem, grid_sample sample)
{
    const int32_t *size = problem->size, reach = problem->reach;
    for (int32_t z = clamped(sample.z - reach, size[2]); z <= clamped(sample.z + reach, size[2]); z++) {
        for (int32_t y = clamped(sample.y - reach, size[1]); y <= clamped(sample.y + reach, size[1]); y++) {
            for (int32_t x = clamped(sample.x - reach, size[0]); x <= clamped(sample.x + reach, size[0]); x++) {
                float weight = weight_between(problem, sample, x, y, z),
                      *point = &grid[2 * (int64_t)point_at(problem, x, y, z)];
                if (weight == 0)
                    continue;
#pragma omp atomic
                point[0] += weight * sample.real;
#pragma omp atomic
                point[1] += weight * sample.imaginary;
            }
        }
    }
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    gridding_problem problem = gridding_load(&run);
    size_t values = 2 * (size_t)problem.point_count, plane = values / (size_t)problem.size[2];
    float *grid = allocate(values, sizeof *grid);
    RIFFLE_TRIALS {
        memset(grid, 0, values * sizeof *grid);
#pragma omp parallel for schedule(dynamic)
        for (int32_t first = 0; first < problem.sample_count; first += RUN_LENGTH)
            RIFFLE_FOR(i, first,
                       first + RUN_LENGTH < problem.sample_count ? first + RUN_LENGTH : problem.sample_count)
                spread(grid, &problem, problem.samples[i]);
        RIFFLE_RESULT("plane", middle_plane(&problem, grid), plane);
    }
    example_finish_plainly(&run, middle_plane(&problem, grid), plane);
    return 0;
}

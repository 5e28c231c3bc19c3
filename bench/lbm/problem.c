#include "bench/lbm/problem.h"

#include "bench/common/lines.h"

#include <inttypes.h>
#include <string.h>

static void read_obstacles(const lbm_problem *problem, const char *path)
{
    line_reader in = lines_open(path);
    for (int32_t row = 0; row < problem->ny * problem->nz; row++) {
        if (!lines_next(&in, 0))
            lines_refuse(&in, "the file ends after %" PRId32 " of its %" PRId32 " rows", row,
                         problem->ny * problem->nz);
        const char *marks = lines_word(&in, "row");
        if (strlen(marks) != (size_t)problem->nx)
            lines_refuse(&in, "a row needs %" PRId32 " cells, not %zu", problem->nx, strlen(marks));
        for (int32_t x = 0; x < problem->nx; x++)
            problem->kinds[row * problem->nx + x] = marks[x] == '.' ? FLUID : OBSTACLE;
    }
    if (lines_next(&in, 0))
        lines_refuse(&in, "there are more rows than the cavity has");
    lines_close(&in);
}

lbm_problem lbm_load(const example *run)
{
    int32_t side = run->is_small ? 16 : 120, height = run->is_small ? 12 : 150, cells = side * side * height,
            margin = side * side + side + 1;
    lbm_problem problem = {side,
                           side,
                           height,
                           cells,
                           margin,
                           cells + 2 * margin,
                           example_size(run, 0, 100, 6, 100000),
                           allocate((size_t)cells, 1)};
    if (run->inputs[0])
        read_obstacles(&problem, run->inputs[0]);
    for (int32_t cell = 0; cell < cells; cell++) {
        int32_t x = cell % side, y = cell / side % side, z = cell / (side * side);
        if (x == 0 || x == side - 1 || y == 0 || y == side - 1 || z == 0 || z == height - 1)
            problem.kinds[cell] = OBSTACLE;
        else if ((z == 1 || z == height - 2) && x > 1 && x < side - 2 && y > 1 && y < side - 2 &&
                 problem.kinds[cell] == FLUID)
            problem.kinds[cell] = DRIVEN;
    }
    return problem;
}

float *lbm_first_grid(const lbm_problem *problem)
{
    float *grid = allocate(POPULATIONS * (size_t)problem->stride, sizeof *grid);
    for (int32_t i = 0; i < POPULATIONS; i++)
        for (int32_t cell = 0; cell < problem->stride; cell++)
            grid[i * problem->stride + cell] = weight_of(i);
    return grid;
}

void lbm_finish(const example *run, const lbm_problem *problem, const float *velocities)
{
    example_finish(run, NULL, 0, velocities, 3 * (size_t)problem->cells, (tolerance){0, 1e-3, 0.002});
}

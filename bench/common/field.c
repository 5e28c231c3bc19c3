#include "bench/common/field.h"

enum { LONGEST_SIDE = 1024, MOST_STEPS = 1000000 };

field field_load(const example *run, int32_t side, int32_t height, int32_t steps)
{
    field grid = {.nx = example_size(run, 0, side, 20, LONGEST_SIDE),
                  .ny = example_size(run, 1, side, 18, LONGEST_SIDE),
                  .nz = example_size(run, 2, height, 12, LONGEST_SIDE),
                  .steps = example_size(run, 3, steps, 4, MOST_STEPS)};
    grid.count = (size_t)grid.nx * (size_t)grid.ny * (size_t)grid.nz;
    grid.first =
        run->inputs[0] ? read_items(run->inputs[0], 0, grid.count) : random_floats(grid.count, 0, 1, 1);
    return grid;
}

void field_finish(const example *run, const field *grid, const float *last)
{
    uint32_t count = (uint32_t)grid->count;
    example_finish(run, &count, sizeof count, last, count, (tolerance){1e-3, 0, 0.002});
}

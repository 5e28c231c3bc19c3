/* A gather: samples are sorted by grid point, and each thread sums the rows of samples around its own. */
#include "bench/common/device.cuh"
#include "bench/mri-gridding/problem.h"

#include <riffle.h>

static __global__ void gather(float *grid, const __grid_constant__ gridding_problem problem,
                              const int32_t *start)
{
    uint3 block = RIFFLE_BLOCK_IDX, thread = RIFFLE_THREAD_IDX;
    int32_t x = block.x * blockDim.x + thread.x, y = block.y * blockDim.y + thread.y,
            z = block.z * blockDim.z + thread.z;
    const int32_t *size = problem.size, reach = problem.reach;
    if (x >= size[0] || y >= size[1] || z >= size[2])
        return;
    float real = 0, imaginary = 0;
    for (int32_t near_z = max(0, z - reach); near_z <= min(size[2] - 1, z + reach); near_z++) {
        for (int32_t near_y = max(0, y - reach); near_y <= min(size[1] - 1, y + reach); near_y++) {
            const int32_t *row = &start[point_at(&problem, 0, near_y, near_z)];
            RIFFLE_FOR(i, row[max(0, x - reach)], row[min(size[0], x + reach + 1)]) {
                grid_sample sample = problem.samples[i];
                real += weight_between(&problem, sample, x, y, z) * sample.real;
                imaginary += weight_between(&problem, sample, x, y, z) * sample.imaginary;
            }
        }
    }
    ((float2 *)grid)[point_at(&problem, x, y, z)] = make_float2(real, imaginary);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    gridding_problem problem = gridding_load(&run);
    int32_t *points = (int32_t *)allocate(problem.sample_count, sizeof *points), *start;
    for (int32_t i = 0; i < problem.sample_count; i++)
        points[i] = point_at(&problem, problem.samples[i].x, problem.samples[i].y, problem.samples[i].z);
    problem.samples =
        on_device((grid_sample *)sort_into_bins(&start, problem.point_count, problem.samples,
                                                sizeof(grid_sample), points, problem.sample_count),
                  problem.sample_count);
    start = on_device(start, problem.point_count + 1);
    size_t values = 2 * (size_t)problem.point_count, plane = values / problem.size[2];
    float *grid = device_zeros<float>(values);
    dim3 blocks(blocks_for(problem.size[0], 8), blocks_for(problem.size[1], 4), blocks_for(problem.size[2], 2));
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, gather, blocks, dim3(8, 4, 2), 0, 0, grid, problem, start);
        RIFFLE_RESULT("plane", middle_plane(&problem, grid), plane);
    }
    example_finish_plainly(&run, on_host(middle_plane(&problem, grid), plane), plane);
    return 0;
}

/* A gather: each thread sums one point, from atoms that its block stages in shared memory, a row of bins at a
 * time. */
#include "bench/common/device.cuh"
#include "bench/cutcp/problem.h"

#include <math.h>
#include <riffle.h>
#include <stdlib.h>

/* A block covers 8 by 8 by 2 points, which lie in one bin. */
enum { TILE = 128, REACH = 3 };

static __global__ void gather(float *lattice, cutcp_problem problem)
{
    __shared__ atom tile[TILE];
    uint3 block = RIFFLE_BLOCK_IDX, thread = RIFFLE_THREAD_IDX;
    int32_t x = block.x * 8 + thread.x, y = block.y * 8 + thread.y, z = block.z * 2 + thread.z;
    int32_t rank = (thread.z * 8 + thread.y) * 8 + thread.x;
    float sum = 0, nearest = CUTOFF;
    for (int32_t bin_z = max(0, z / 8 - REACH); bin_z <= min(problem.bins[2] - 1, z / 8 + REACH); bin_z++) {
        for (int32_t bin_y = max(0, y / 8 - REACH); bin_y <= min(problem.bins[1] - 1, y / 8 + REACH); bin_y++) {
            const int32_t *row = &problem.bin_start[(bin_z * problem.bins[1] + bin_y) * problem.bins[0]];
            int32_t end = row[min(problem.bins[0], x / 8 + REACH + 1)];
            for (int32_t first = row[max(0, x / 8 - REACH)]; first < end; first += TILE) {
                __syncthreads();
                if (first + rank < end)
                    tile[rank] = problem.atoms[first + rank];
                __syncthreads();
                RIFFLE_FOR(i, 0, min(TILE, end - first)) {
                    float squared = squared_distance(tile[i], x, y, z);
                    nearest = fminf(nearest, squared);
                    sum += squared < CUTOFF * CUTOFF ? potential_at(tile[i].charge, squared) : 0;
                }
            }
        }
    }
    if (x < problem.points[0] && y < problem.points[1] && z < problem.points[2])
        lattice[(z * problem.points[1] + y) * problem.points[0] + x] = nearest < 1 ? 0 : sum;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    cutcp_problem problem = cutcp_load(&run);
    problem.atoms = on_device(problem.atoms, problem.atom_count);
    problem.bin_start = on_device(problem.bin_start, problem.bin_count + 1);
    float *lattice = (float *)allocate(problem.point_count, sizeof(float)),
          *device_lattice = device_zeros<float>(problem.point_count);
    dim3 grid(blocks_for(problem.points[0], 8), blocks_for(problem.points[1], 8),
              blocks_for(problem.points[2], 2));
    RIFFLE_TRIALS {
        RIFFLE_LAUNCH(gather, grid, dim3(8, 8, 2), 0, 0, device_lattice, problem);
        to_host(lattice, device_lattice, problem.point_count);
        float *planes = cutcp_planes(&problem, lattice);
        RIFFLE_RESULT("planes", planes, 2 * problem.points[0] * problem.points[1]);
        free(planes);
    }
    cutcp_finish(&run, &problem, lattice);
    return 0;
}

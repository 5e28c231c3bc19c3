/* One thread a voxel. Samples pass through constant memory, a launch for each 1,024, and the sums are carried
 * between. */
#include "bench/common/device.cuh"
#include "bench/mri-q/problem.h"

#include <math.h>
#include <riffle.h>

enum { BLOCK = 256, BATCH = 1024 };

static __constant__ k_sample batch[BATCH];

static __global__ void add_batch(float *q, const float *positions, int32_t voxel_count, int32_t sample_count)
{
    int32_t voxel = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (voxel >= voxel_count)
        return;
    float real = q[voxel], imaginary = q[voxel_count + voxel];
    RIFFLE_FOR(k, 0, sample_count) {
        float phase = phase_of(batch[k], positions, voxel_count, voxel);
        real += batch[k].magnitude * cosf(phase);
        imaginary += batch[k].magnitude * sinf(phase);
    }
    q[voxel] = real;
    q[voxel_count + voxel] = imaginary;
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    mri_q_problem problem = mri_q_load(&run);
    size_t voxels = problem.voxel_count;
    float *positions = on_device(problem.positions, 3 * voxels), *q = device_zeros<float>(2 * voxels);
    RIFFLE_TRIALS {
        check(cudaMemset(q, 0, 2 * voxels * sizeof *q));
        for (int32_t first = 0; first < problem.sample_count; first += BATCH) {
            int32_t length = min(BATCH, problem.sample_count - first);
            check(cudaMemcpyToSymbol(batch, problem.samples + first, length * sizeof(k_sample)));
            RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, add_batch, blocks_for(voxels, BLOCK), BLOCK, 0, 0, q,
                               positions, problem.voxel_count, length);
        }
        RIFFLE_RESULT("q", q, 2 * voxels);
    }
    mri_q_finish(&run, &problem, on_host(q, 2 * voxels));
    return 0;
}

/* Voxels run in parallel, each with two private sums, so only the order of the samples can move them. */
#include "bench/mri-q/problem.h"

#include <math.h>
#include <riffle.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    mri_q_problem problem = mri_q_load(&run);
    float *q = allocate(2 * (size_t)problem.voxel_count, sizeof *q);
    RIFFLE_TRIALS {
#pragma omp parallel for
        for (int32_t voxel = 0; voxel < problem.voxel_count; voxel++) {
            float real = 0, imaginary = 0;
            RIFFLE_FOR(k, 0, problem.sample_count) {
                float phase = phase_of(problem.samples[k], problem.positions, problem.voxel_count, voxel);
                real += problem.samples[k].magnitude * cosf(phase);
                imaginary += problem.samples[k].magnitude * sinf(phase);
            }
            q[voxel] = real;
            q[problem.voxel_count + voxel] = imaginary;
        }
        RIFFLE_RESULT("q", q, 2 * problem.voxel_count);
    }
    mri_q_finish(&run, &problem, q);
    return 0;
}

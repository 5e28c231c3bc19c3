/* The Q matrix of non-Cartesian MRI reconstruction: two sums for each voxel, which cancel heavily. */
#ifndef BENCH_MRI_Q_PROBLEM_H
#define BENCH_MRI_Q_PROBLEM_H

#include "bench/common/example.h"

#define TWO_PI 6.2831853f

typedef struct {
    float x, y, z, magnitude;
} k_sample;

typedef struct {
    int32_t sample_count, voxel_count;
    k_sample *samples;
    float *positions; /* every x, then every y, then every z */
} mri_q_problem;

SHARED_MATH float phase_of(k_sample sample, const float *positions, int32_t voxel_count, int32_t voxel)
{
    return TWO_PI * (sample.x * positions[voxel] + sample.y * positions[voxel_count + voxel] +
                     sample.z * positions[2 * voxel_count + voxel]);
}

#ifdef __cplusplus
extern "C" {
#endif

mri_q_problem mri_q_load(const example *run);

/* `q` holds every real part, then every imaginary one. */
void mri_q_finish(const example *run, const mri_q_problem *problem, const float *q);

#ifdef __cplusplus
}
#endif

#endif

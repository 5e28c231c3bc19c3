/* Spreads scattered samples onto a grid, through a Kaiser-Bessel window. Input: NAME.uks, and NAME.uks.data
 * where that exists. The result is the grid's middle plane, since the whole would be 134 MB a run. */
#ifndef BENCH_MRI_GRIDDING_PROBLEM_H
#define BENCH_MRI_GRIDDING_PROBLEM_H

#include "bench/common/example.h"

enum { MOST_SQUARED_REACH = 64 };

typedef struct {
    float real, imaginary; /* weighted by the sampling density */
    int32_t x, y, z;
} grid_sample;

/* Samples lie on grid points, so a weight depends only on a whole squared distance. */
typedef struct {
    int32_t size[3], point_count, sample_count, reach;
    float weights[MOST_SQUARED_REACH + 1]; /* 0 outside the window */
    grid_sample *samples;
} gridding_problem;

SHARED_MATH float weight_between(const gridding_problem *problem, grid_sample sample, int32_t x, int32_t y,
                                 int32_t z)
{
    int32_t squared =
        (x - sample.x) * (x - sample.x) + (y - sample.y) * (y - sample.y) + (z - sample.z) * (z - sample.z);
    return squared <= MOST_SQUARED_REACH ? problem->weights[squared] : 0;
}

SHARED_MATH int32_t point_at(const gridding_problem *problem, int32_t x, int32_t y, int32_t z)
{
    return (z * problem->size[1] + y) * problem->size[0] + x;
}

/* The grid holds a real and an imaginary part for each point. */
SHARED_MATH float *middle_plane(const gridding_problem *problem, float *grid)
{
    return grid + 2 * (int64_t)point_at(problem, 0, 0, problem->size[2] / 2);
}

#ifdef __cplusplus
extern "C" {
#endif

gridding_problem gridding_load(const example *run);

#ifdef __cplusplus
}
#endif

#endif

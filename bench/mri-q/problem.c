#include "bench/mri-q/problem.h"

#include <inttypes.h>

enum { MOST_ITEMS = 1 << 27 };

mri_q_problem mri_q_load(const example *run)
{
    const char *path = run->inputs[0];
    int32_t sizes[] = {run->is_small ? 200 : 3072, run->is_small ? 700 : 32768};
    if (path)
        read_header(sizes, sizeof sizes, path);
    if (sizes[0] < 1 || sizes[1] < 1 || sizes[0] > MOST_ITEMS || sizes[1] > MOST_ITEMS)
        die("%s claims %" PRId32 " samples and %" PRId32 " voxels, which cannot be", path, sizes[0], sizes[1]);
    size_t k = (size_t)sizes[0], voxels = (size_t)sizes[1], count = 5 * k + 3 * voxels;
    float *data = path ? read_items(path, sizeof sizes, count) : random_floats(count, -2, 2, 1);
    const float *real = data + 3 * k + 3 * voxels, *imaginary = real + k;
    mri_q_problem problem = {sizes[0], sizes[1], allocate(k, sizeof(k_sample)), data + 3 * k};
    for (size_t i = 0; i < k; i++)
        problem.samples[i] =
            (k_sample){data[i], data[k + i], data[2 * k + i], real[i] * real[i] + imaginary[i] * imaginary[i]};
    return problem;
}

void mri_q_finish(const example *run, const mri_q_problem *problem, const float *q)
{
    example_finish(run, &problem->voxel_count, sizeof(int32_t), q, 2 * (size_t)problem->voxel_count,
                   (tolerance){0, 1e-4, 0.002});
}

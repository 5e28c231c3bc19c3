/* D3Q19 lattice-Boltzmann flow in a lid-driven cavity. Input: an obstacle map. Operand: the steps. */
#ifndef BENCH_LBM_PROBLEM_H
#define BENCH_LBM_PROBLEM_H

#include "bench/common/example.h"

enum { POPULATIONS = 19, FLUID = 0, OBSTACLE, DRIVEN };

/* Each population has an array of its own, with a margin at both ends for what the walls push outward. */
typedef struct {
    int32_t nx, ny, nz, cells, margin, stride, steps;
    uint8_t *kinds;
} lbm_problem;

/* The rest, six along the axes, and twelve diagonals; each odd one is followed by its opposite. */
SHARED_MATH int32_t direction(int32_t i, int32_t axis)
{
    const char *signs = axis == 0   ? "0+-0000+-+-+-+-0000"
                        : axis == 1 ? "000+-00+--+0000+-+-"
                                    : "00000+-0000+--++--+";
    return signs[i] == '0' ? 0 : signs[i] == '+' ? 1 : -1;
}

/* Adding -0 changes nothing, so the compiler drops it. */
SHARED_MATH float signed_by(int32_t sign, float value)
{
    return sign == 0 ? -0.0f : sign > 0 ? value : -value;
}

SHARED_MATH float weight_of(int32_t i)
{
    return i == 0 ? 1.0f / 3 : i <= 6 ? 1.0f / 18 : 1.0f / 36;
}

#ifdef __CUDACC__
#define EACH_POPULATION(i) for (int32_t i = 0; i < POPULATIONS; i++)
#else
#define EACH_POPULATION(i) _Pragma("GCC unroll 19") for (int32_t i = 0; i < POPULATIONS; i++)
#endif

/* Returns the density. */
SHARED_MATH float velocity_of(float u[3], float f[POPULATIONS], const float *grid, const lbm_problem *problem,
                              int32_t cell)
{
    float density = u[0] = u[1] = u[2] = 0;
    EACH_POPULATION(i)
    {
        f[i] = grid[i * problem->stride + problem->margin + cell];
        density += f[i];
        u[0] += signed_by(direction(i, 0), f[i]);
        u[1] += signed_by(direction(i, 1), f[i]);
        u[2] += signed_by(direction(i, 2), f[i]);
    }
    u[0] /= density;
    u[1] /= density;
    u[2] /= density;
    return density;
}

SHARED_MATH void collide_and_stream(float *next, const float *grid, const lbm_problem *problem, int32_t cell)
{
    const float relaxation = 1.95f;
    float f[POPULATIONS], u[3], density = velocity_of(u, f, grid, problem, cell);
    uint8_t kind = problem->kinds[cell];
    if (kind == DRIVEN) {
        u[0] = 0.005f;
        u[1] = 0.002f;
        u[2] = 0;
    }
    float at_rest = 1 - 1.5f * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    EACH_POPULATION(i)
    {
        float along = signed_by(direction(i, 0), u[0]) + signed_by(direction(i, 1), u[1]) +
                      signed_by(direction(i, 2), u[2]);
        float balanced = weight_of(i) * density * (at_rest + 3 * along + 4.5f * along * along);
        int32_t target =
            cell + direction(i, 0) + problem->nx * (direction(i, 1) + problem->ny * direction(i, 2));
        next[i * problem->stride + problem->margin + target] =
            kind == OBSTACLE ? f[i == 0  ? 0
                                 : i % 2 ? i + 1
                                         : i - 1]
                             : (1 - relaxation) * f[i] + relaxation * balanced;
    }
}

SHARED_MATH void store_velocity(float *velocities, const float *grid, const lbm_problem *problem, int32_t cell)
{
    float f[POPULATIONS];
    velocity_of(&velocities[3 * (int64_t)cell], f, grid, problem, cell);
}

#ifdef __cplusplus
extern "C" {
#endif

lbm_problem lbm_load(const example *run);

/* A grid at rest, of POPULATIONS * stride values. */
float *lbm_first_grid(const lbm_problem *problem);
void lbm_finish(const example *run, const lbm_problem *problem, const float *velocities);

#ifdef __cplusplus
}
#endif

#endif

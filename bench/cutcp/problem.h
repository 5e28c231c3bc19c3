/* The short-range Coulomb potential of charged atoms, on a lattice. Input: a .pqr file. */
#ifndef BENCH_CUTCP_PROBLEM_H
#define BENCH_CUTCP_PROBLEM_H

#include "bench/common/example.h"

#include <math.h>

#define SPACING 0.5f
#define CUTOFF 12.0f
#define BIN_SIDE 4.0f

typedef struct {
    float x, y, z, charge; /* from the lattice's origin */
} atom;

/* Atoms are sorted into bins, with x running fastest as in the lattice. */
typedef struct {
    int32_t points[3], bins[3];
    int32_t atom_count, bin_count, point_count;
    atom *atoms;
    int32_t *bin_start; /* bin_count + 1 of them */
} cutcp_problem;

SHARED_MATH float squared_distance(atom source, int32_t x, int32_t y, int32_t z)
{
    float dx = (float)x * SPACING - source.x, dy = (float)y * SPACING - source.y,
          dz = (float)z * SPACING - source.z;
    return dx * dx + dy * dy + dz * dz;
}

SHARED_MATH float potential_at(float charge, float squared)
{
    float fade = 1 - squared / (CUTOFF * CUTOFF);
    return charge / sqrtf(squared) * fade * fade;
}

#ifdef __cplusplus
extern "C" {
#endif

cutcp_problem cutcp_load(const example *run);

/* The lattice's first and last planes, which are what Parboil keeps of it. */
float *cutcp_planes(const cutcp_problem *problem, const float *lattice);
void cutcp_finish(const example *run, const cutcp_problem *problem, const float *lattice);

#ifdef __cplusplus
}
#endif

#endif

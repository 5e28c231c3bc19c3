/* Lennard-Jones forces from lists of nearest neighbours, on SHOC's atoms. Operand: their number. */
#ifndef BENCH_MD_PROBLEM_H
#define BENCH_MD_PROBLEM_H

#include "bench/common/example.h"

#include <riffle.h>

enum { NEIGHBOURS = 128 };

typedef struct {
    int32_t atoms;
    float *positions;    /* x, y and z of each */
    int32_t *neighbours; /* entry j of atom i is at j * atoms + i */
} md_problem;

SHARED_MATH void sum_forces(float *forces, const md_problem *problem, int32_t atom, riffle_acc acc)
{
    float force[3] = {0, 0, 0};
    RIFFLE_FOR(j, 0, NEIGHBOURS) {
        int32_t other = problem->neighbours[j * problem->atoms + atom];
        float apart[3], squared = 0;
        for (int32_t axis = 0; axis < 3; axis++) {
            apart[axis] = problem->positions[3 * atom + axis] - problem->positions[3 * other + axis];
            squared += apart[axis] * apart[axis];
        }
        float inverse = 1 / squared, cubed = inverse * inverse * inverse;
        for (int32_t axis = 0; axis < 3 && squared < 16; axis++)
            force[axis] +=
                RIFFLE_TERM(acc, 3 * atom + axis, apart[axis] * (inverse * cubed * (1.5f * cubed - 2)));
    }
    for (int32_t axis = 0; axis < 3; axis++)
        forces[3 * atom + axis] = force[axis];
}

#ifdef __cplusplus
extern "C" {
#endif

md_problem md_generate(const example *run);

#ifdef __cplusplus
}
#endif

#endif

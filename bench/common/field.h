/* A box of floats that is swept for some steps, with x running fastest. */
#ifndef BENCH_FIELD_H
#define BENCH_FIELD_H

#include "bench/common/example.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int32_t nx, ny, nz, steps;
    size_t count;
    float *first;
} field;

/* From the input, or random. The operands are nx, ny, nz and the steps, whose usual values are given here. */
field field_load(const example *run, int32_t side, int32_t height, int32_t steps);
void field_finish(const example *run, const field *grid, const float *last);

#ifdef __cplusplus
}
#endif

#endif

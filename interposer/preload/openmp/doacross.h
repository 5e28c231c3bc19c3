/* Loops whose iterations wait for named earlier ones: `ordered(n)` with `depend(sink)`. Called in the core. */
#ifndef RIFFLE_OPENMP_DOACROSS_H
#define RIFFLE_OPENMP_DOACROSS_H

#include "interposer/preload/openmp/team.h"

enum { RIFFLE_DOACROSS_MOST_DIMENSIONS = 16 };

typedef struct {
    int64_t first, step;
    uint64_t count;
} riffle_doacross_dimension;

void riffle_doacross_begin(riffle_member *self, const riffle_doacross_dimension *dimensions, uint32_t rank);
uint32_t riffle_doacross_rank(const riffle_member *self);
void riffle_doacross_post(riffle_member *self, const int64_t *iteration);

/* An iteration outside the loop is no dependence. */
void riffle_doacross_wait(riffle_member *self, const int64_t *iteration);

/* Does nothing outside such a loop. */
void riffle_doacross_end(riffle_member *self);

#endif

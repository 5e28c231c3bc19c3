/* A bilateral filter, which smooths an image but keeps its edges. Operand: the side of the image. */
#ifndef BENCH_BILATERAL_PROBLEM_H
#define BENCH_BILATERAL_PROBLEM_H

#include "bench/common/example.h"

#include <math.h>

#include <riffle.h>

enum { RADIUS = 5, WINDOW = 2 * RADIUS + 1 };

/* A marked loop may lie in a function that both host and GPU call. */
SHARED_MATH float filtered(const float *image, int32_t side, int32_t x, int32_t y)
{
    float centre = image[y * side + x], sum = 0, weights = 0;
    RIFFLE_FOR(tap, 0, WINDOW * WINDOW) {
        int32_t dx = tap % WINDOW - RADIUS, dy = tap / WINDOW - RADIUS;
        if (x + dx < 0 || x + dx >= side || y + dy < 0 || y + dy >= side)
            continue;
        float value = image[(y + dy) * side + x + dx];
        float weight = expf(-(float)(dx * dx + dy * dy) / 32 - (value - centre) * (value - centre) * 12);
        sum += weight * value;
        weights += weight;
    }
    return sum / weights;
}

#endif

/* The extents of an array, the slowest first. */
#ifndef RIFFLE_MODEL_SHAPE_H
#define RIFFLE_MODEL_SHAPE_H

#include <stdint.h>

enum { MOST_EXTENTS = 8 };

/* All zeros is no shape: a text, one value, or a file's values in a row. */
typedef struct {
    uint32_t rank;
    uint64_t extents[MOST_EXTENTS];
} array_shape;

/* Past MOST_EXTENTS, the last extent stands for all that follow it. */
static inline void shape_add_extent(array_shape *shape, uint64_t extent)
{
    if (shape->rank < MOST_EXTENTS)
        shape->extents[shape->rank++] = extent;
    else
        shape->extents[MOST_EXTENTS - 1] *= extent;
}

#endif

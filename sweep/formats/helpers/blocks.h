/* Cuts an array into blocks that fit in memory. */
#ifndef RIFFLE_HELPERS_BLOCKS_H
#define RIFFLE_HELPERS_BLOCKS_H

#include "sweep/model/shape.h"

#include <stdbool.h>

enum { MOST_DIMENSIONS = 32, USUAL_BLOCK_BYTES = 4 << 20 };

typedef struct {
    uint32_t rank;
    uint64_t extents[MOST_DIMENSIONS];
} array_box;

/* UINT64_MAX where that overflows. */
uint64_t box_volume(const array_box *box);
array_shape box_shape(const array_box *box);

/* Steps through the blocks, the last dimension fastest. */
typedef struct {
    array_box whole, usual;
    array_box start, block; /* of the current one, which may be smaller than `usual` */
    bool has_begun;
} block_walk;

/* A block is made of whole `unit`s, or of single items for NULL. It has at least one, and otherwise at most
 * `most_items` items. */
block_walk blocks_open(const array_box *whole, const array_box *unit, uint64_t most_items);
bool blocks_next(block_walk *walk);

/* Whether the blocks, one after another, give the items in the array's own order. */
bool blocks_keep_order(const block_walk *walk);

#endif

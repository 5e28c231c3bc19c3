#include "interposer/preload/marks/marks.h"

#include <stdbool.h>

/* The grid shrinks at most 64-fold, so that a kernel stays within its timeout, and grows at most 4-fold. */
enum { ATTEMPTS = 256, GRID_SHRINKS_BY = 64, GRID_GROWS_BY = 4, SMALL_GRID = 64 };

static const uint32_t most_blocks[3] = {INT32_MAX, 65535, 65535}, most_threads[3] = {1024, 1024, 64};

typedef struct {
    uint64_t key;
    uint32_t used;
} draws;

static uint32_t draw_between(draws *source, uint32_t low, uint32_t high)
{
    return low + riffle_draw_below(source->key, 0, source->used++, high - low + 1);
}

uint64_t riffle_geometry_volume(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

static bool is_used(const uint32_t size[3], uint32_t axis)
{
    return size[axis] > 1 || (axis == 0 && riffle_geometry_volume(size) == 1);
}

static bool draw_block(riffle_shape *shape, const riffle_shape *given, uint32_t accepts,
                       const riffle_launch_limits *limits, draws *source)
{
    bool is_linear = given->block[1] == 1 && given->block[2] == 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!is_used(given->block, axis))
            continue;
        uint32_t size = is_linear && !(accepts & RIFFLE_POW2_BLOCK)
                            ? RIFFLE_WARP * draw_between(source, 1, most_threads[axis] / RIFFLE_WARP)
                            : 1U << draw_between(source, 0, riffle_floor_log2(most_threads[axis]));
        uint64_t covering = ((uint64_t)given->grid[axis] * given->block[axis] + size - 1) / size;
        if ((accepts & RIFFLE_NO_LARGER_BLOCK && size > given->block[axis]) || covering > most_blocks[axis])
            return false;
        shape->block[axis] = size;
        shape->grid[axis] = accepts & RIFFLE_ANY_GRID ? given->grid[axis] : (uint32_t)covering;
    }
    uint64_t threads = riffle_geometry_volume(shape->block),
             given_threads = riffle_geometry_volume(given->block);
    if (accepts & RIFFLE_SHARED_PER_THREAD && given_threads > 0)
        shape->shared = (given->shared * threads + given_threads - 1) / given_threads;
    /* Where the kernel's limits are unknown, what it was given is known to fit. */
    return threads % RIFFLE_WARP == 0 && (threads <= limits->most_threads || threads <= given_threads) &&
           (shape->shared <= limits->most_shared || shape->shared <= given->shared);
}

/* Uniform in the logarithm, since halving matters as much at 8 blocks as at 8,000. */
static bool draw_grid(riffle_shape *shape, const riffle_shape *given, uint32_t accepts, draws *source)
{
    uint64_t blocks = riffle_geometry_volume(given->grid);
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!is_used(given->grid, axis))
            continue;
        uint64_t high = given->grid[axis];
        if (!(accepts & RIFFLE_NO_LARGER_GRID))
            high = high * GRID_GROWS_BY + SMALL_GRID;
        uint32_t top = high < most_blocks[axis] ? (uint32_t)high : most_blocks[axis];
        uint32_t octave = 1U << draw_between(source, 0, riffle_floor_log2(top));
        shape->grid[axis] = draw_between(source, octave, 2 * octave - 1 < top ? 2 * octave - 1 : top);
    }
    uint64_t drawn = riffle_geometry_volume(shape->grid);
    return drawn >= blocks / GRID_SHRINKS_BY && drawn / GRID_GROWS_BY <= blocks + SMALL_GRID;
}

riffle_shape riffle_geometry_vary(const riffle_shape *given, uint32_t accepts,
                                  const riffle_launch_limits *limits, uint64_t key)
{
    draws source = {key, 0};
    riffle_shape chosen = *given;
    for (uint32_t attempt = 0; attempt < ATTEMPTS && accepts & (RIFFLE_ANY_BLOCK | RIFFLE_POW2_BLOCK);
         attempt++) {
        riffle_shape shape = *given;
        if (draw_block(&shape, given, accepts, limits, &source) &&
            !(accepts & RIFFLE_NO_LARGER_GRID &&
              riffle_geometry_volume(shape.grid) > riffle_geometry_volume(given->grid))) {
            chosen = shape;
            break;
        }
    }
    for (uint32_t attempt = 0; attempt < ATTEMPTS && accepts & RIFFLE_ANY_GRID; attempt++) {
        riffle_shape shape = chosen;
        if (draw_grid(&shape, given, accepts, &source))
            return shape;
    }
    return chosen;
}

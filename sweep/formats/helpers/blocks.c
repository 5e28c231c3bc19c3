#include "sweep/formats/helpers/blocks.h"

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t box_volume(const array_box *box)
{
    uint64_t volume = 1;
    for (uint32_t i = 0; i < box->rank; i++)
        if (__builtin_mul_overflow(volume, box->extents[i], &volume))
            volume = UINT64_MAX;
    return volume;
}

array_shape box_shape(const array_box *box)
{
    array_shape shape = {0};
    for (uint32_t i = 0; i < box->rank; i++)
        shape_add_extent(&shape, box->extents[i]);
    return shape;
}

block_walk blocks_open(const array_box *whole, const array_box *unit, uint64_t most_items)
{
    block_walk walk = {
        .whole = *whole, .usual.rank = whole->rank, .start.rank = whole->rank, .block.rank = whole->rank};
    uint64_t *usual = walk.usual.extents;
    for (uint32_t i = 0; i < whole->rank; i++)
        usual[i] = unit && unit->extents[i] > 0 && whole->extents[i] > 0
                       ? smaller(unit->extents[i], whole->extents[i])
                       : 1;
    for (uint32_t i = whole->rank; i-- > 0 && whole->extents[i] > 0;) {
        uint64_t room = most_items / box_volume(&walk.usual);
        usual[i] = smaller(usual[i] * (room > 0 ? room : 1), whole->extents[i]);
        if (usual[i] < whole->extents[i])
            break;
    }
    return walk;
}

static bool advance(block_walk *walk)
{
    for (uint32_t i = walk->whole.rank; i-- > 0;) {
        walk->start.extents[i] += walk->block.extents[i];
        if (walk->start.extents[i] < walk->whole.extents[i])
            return true;
        walk->start.extents[i] = 0;
    }
    return false;
}

bool blocks_next(block_walk *walk)
{
    if (walk->has_begun ? !advance(walk) : box_volume(&walk->whole) == 0)
        return false;
    walk->has_begun = true;
    for (uint32_t i = 0; i < walk->whole.rank; i++)
        walk->block.extents[i] =
            smaller(walk->usual.extents[i], walk->whole.extents[i] - walk->start.extents[i]);
    return true;
}

bool blocks_keep_order(const block_walk *walk)
{
    bool has_spread = false;
    for (uint32_t i = 0; i < walk->whole.rank; i++) {
        if (has_spread && walk->usual.extents[i] < walk->whole.extents[i])
            return false;
        has_spread |= walk->usual.extents[i] > 1;
    }
    return true;
}

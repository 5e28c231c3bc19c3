#include "accumulators/packed.h"

#include <stdlib.h>
#include <string.h>

static size_t count_planes(const riffle_packed *packed)
{
    size_t count = 0;
    for (uint32_t plane = 0; plane < RIFFLE_PLANE_COUNT; plane++)
        count += packed->plane_used[plane] != 0;
    return count;
}

size_t riffle_packed_size(const riffle_packed *packed)
{
    return sizeof *packed + count_planes(packed) * packed->slots * sizeof(uint64_t);
}

bool riffle_packed_fits(const riffle_packed *packed, size_t available)
{
    if (available < sizeof *packed)
        return false;
    size_t planes = count_planes(packed);
    return planes == 0 || packed->slots <= (available - sizeof *packed) / sizeof(uint64_t) / planes;
}

riffle_packed *riffle_packed_make(riffle_exact *sums, uint64_t slots, bool may_flush)
{
    riffle_packed header = {
        .slots = slots, .has_float_terms = sums->has_float_terms != 0, .may_flush = may_flush};
    for (uint32_t plane = 0; plane < RIFFLE_PLANE_COUNT; plane++)
        header.plane_used[plane] = sums->plane_used[plane] != 0;

    riffle_packed *packed = malloc(riffle_packed_size(&header));
    if (!packed)
        return NULL;
    *packed = header;
    uint64_t *cells = (uint64_t *)(packed + 1);
    for (uint32_t plane = 0; plane < RIFFLE_PLANE_COUNT; plane++) {
        if (header.plane_used[plane]) {
            memcpy(cells, riffle_exact_plane(sums, slots, plane), slots * sizeof *cells);
            cells += slots;
        }
    }
    return packed;
}

void riffle_packed_read_slot(uint64_t cells[RIFFLE_PLANE_COUNT], const riffle_packed *packed, uint64_t slot)
{
    const uint64_t *stored = (const uint64_t *)(packed + 1);
    for (uint32_t plane = 0; plane < RIFFLE_PLANE_COUNT; plane++) {
        cells[plane] = 0;
        if (packed->plane_used[plane]) {
            cells[plane] = stored[slot];
            stored += packed->slots;
        }
    }
}

#include "interposer/preload/mpi/backend/buffers.h"

/* A receive may offer far more room than its message needs, and must not pay for that. */
enum { MOST_POISONED_BYTES = 256 << 10, ALIGNMENT = 64 };

/* Programs give a receive a derived type that reaches past their array, where they know the message is short.
 */
enum { POISON_OF_LONE_ITEM = 16 };

/* A NaN as a float and, twice, as a double; far out of range as an index. */
static const uint8_t pattern[4] = {0xa5, 0x5a, 0xfa, 0xff};

typedef struct {
    int64_t low, high;
} span;

int64_t region_size(region whole)
{
    MPI_Count each = 0;
    if (whole.count > 0 && whole.type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(whole.type, &each);
    return each * whole.count;
}

region region_part(region whole, int64_t first, int64_t count)
{
    MPI_Count start, extent = 0;
    if (first > 0)
        PMPI_Type_get_extent_x(whole.type, &start, &extent);
    return (region){whole.address + first * extent, (item_count)count, whole.type};
}

void region_copy(region to, region from)
{
    if (from.count > 0)
        LARGE(Sendrecv)
    (from.address, from.count, from.type, 0, 0, to.address, to.count, to.type, 0, 0, backend_self,
     MPI_STATUS_IGNORE);
}

/* An extent may be negative, or smaller than an item. A user's operation may copy a struct with its padding. */
static span span_of(item_count count, MPI_Datatype type)
{
    MPI_Count start, extent, true_start, true_extent;
    PMPI_Type_get_extent_x(type, &start, &extent);
    PMPI_Type_get_true_extent_x(type, &true_start, &true_extent);
    int64_t to_last = count > 0 ? (count - 1) * extent : 0;
    int64_t padding = extent > true_extent ? extent - true_extent : 0;
    int64_t before = start < true_start && true_start - start <= padding ? true_start - start : 0;
    return (span){true_start - before + (to_last < 0 ? to_last : 0),
                  true_start + true_extent + padding - before + (to_last > 0 ? to_last : 0)};
}

bool regions_may_overlap(region a, region b)
{
    span first = span_of(a.count, a.type), second = span_of(b.count, b.type);
    int64_t distance = (intptr_t)b.address - (intptr_t)a.address;
    return first.low < second.high + distance && second.low + distance < first.high;
}

scratch scratch_make(item_count count, MPI_Datatype type)
{
    span needed = span_of(count, type);
    int64_t low = needed.low & -(int64_t)ALIGNMENT;
    char *memory = backend_resize(NULL, (size_t)(needed.high - low) + ALIGNMENT);
    return (scratch){{memory + -(uintptr_t)memory % ALIGNMENT - low, count, type}, memory};
}

scratch scratch_make_packed(int64_t size)
{
    char *memory = size == (item_count)size ? backend_resize(NULL, (size_t)size) : NULL;
    return memory ? (scratch){{memory, (item_count)size, MPI_PACKED}, memory} : (scratch){0};
}

scratch scratch_pack(region from)
{
    scratch packed = scratch_make_packed(region_size(from));
    if (packed.items.count > 0)
        region_copy(packed.items, from);
    return packed;
}

void scratch_free(scratch *made)
{
    free(made->memory);
    *made = (scratch){0};
}

poison poison_apply(region buffer)
{
    int64_t size = region_size(buffer);
    if (size == 0)
        return (poison){0};
    int64_t fitting = MOST_POISONED_BYTES / (size / buffer.count) + 1;
    poison applied = {region_part(buffer, 0, fitting < buffer.count ? fitting : buffer.count), {{0}, NULL}, 0};
    applied.saved = scratch_pack(applied.part);
    applied.size = buffer.count == 1 && size > POISON_OF_LONE_ITEM && applied.saved.memory
                       ? POISON_OF_LONE_ITEM
                       : applied.saved.items.count;
    scratch filling = scratch_make_packed(applied.size);
    for (item_count i = 0; i < filling.items.count; i++)
        filling.items.address[i] = (char)pattern[i % (item_count)sizeof pattern];
    region_copy(applied.part, filling.items);
    scratch_free(&filling);
    return applied;
}

static void copy_word(char *to, const char *from, size_t size)
{
    size == sizeof pattern ? memcpy(to, from, sizeof pattern) : memcpy(to, from, size);
}

void poison_lift(poison *applied, region buffer, region message, bool came_early)
{
    scratch present = applied->saved.memory ? scratch_pack(applied->part) : (scratch){0};
    present.items.count = present.memory ? (item_count)applied->size : 0;
    int64_t size = present.items.count, covered = came_early ? message.count : 0;
    for (int64_t at = 0; at < size; at += sizeof pattern) {
        size_t length = size - at < (int64_t)sizeof pattern ? (size_t)(size - at) : sizeof pattern;
        char *word = present.items.address + at;
        if ((length == sizeof pattern ? memcmp(word, pattern, sizeof pattern)
                                      : memcmp(word, pattern, length)) == 0)
            copy_word(word, applied->saved.items.address + at, length);
        else if (at + (int64_t)length <= covered)
            copy_word(message.address + at, word, length);
    }
    region_copy(applied->part, present.items);
    region_copy(buffer, message);
    scratch_free(&present);
    scratch_free(&applied->saved);
}

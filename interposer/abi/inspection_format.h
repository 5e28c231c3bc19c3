/* An inspection looks into a run's memory, to find where one site first leaves other values than it does in the
 * baseline's order.
 *
 * A visit is a region, a call of MPI, or the time from the start of a program's own threads until it has joined
 * them all. A phase is a visit, or the part of one between barriers. Each rank counts its phases from 1 across
 * all visits. An area is a frame of the thread that begins the visit, a binary's static data, or a heap block,
 * and has the same number in every run. Frames and static data are near, unless they are large: near areas are
 * cheap enough to look at in every phase. */
#ifndef RIFFLE_ABI_INSPECTION_FORMAT_H
#define RIFFLE_ABI_INSPECTION_FORMAT_H

#include <stdint.h>

enum { RIFFLE_FIRST_STATIC_AREA = 64, RIFFLE_FIRST_HEAP_AREA = 128, RIFFLE_MEMORY_PIECE_SIZE = 1 << 16 };

#define RIFFLE_EVERY_RANK UINT32_MAX

typedef enum {
    RIFFLE_INSPECT_DIGESTS, /* of each phase from `first` to `last` */
    RIFFLE_INSPECT_PIECES,  /* that the phase `last` changes; with contents, as far as there is room */
    RIFFLE_INSPECT_PIECE,   /* the same for the one at `area` and `offset` */
    RIFFLE_INSPECT_WRITER   /* of the word there */
} riffle_inspection_step;

/* What is looked at. Where other threads run beside a site, memory is compared only once they all wait. */
typedef enum {
    RIFFLE_SCOPE_SITE,
    RIFFLE_SCOPE_OUTERMOST, /* every such region, for a nested one, whose own visits are still the ones counted
                             */
    RIFFLE_SCOPE_THREADS,   /* the program's own, for a lock or a call that starts them */
    RIFFLE_SCOPE_EVERY_SITE /* every outermost region and call of MPI, whatever `site` is but 0 */
} riffle_inspection_scope;

#define RIFFLE_NO_FAR_AREAS UINT64_MAX /* as a stride */

/* The process ends after the phase `last`. */
typedef struct {
    uint64_t site; /* 0 for no inspection */
    uint64_t step, first, last;
    uint64_t stride; /* between digests of far areas, back from `last`; 0 for ever longer ones from `first` */
    uint64_t area, offset;
    uint64_t size; /* of the word: 4 or 8 */
    uint32_t rank;
    uint32_t scope;
} riffle_inspection;

/* Each step records entries of its own type, in chunks that are named by the rank. */

typedef struct {
    uint64_t phase, visit, site;
    uint64_t near;         /* of what this phase changed */
    uint64_t far, has_far; /* of all changes since the start of the first phase */
} riffle_phase_digests;

/* Where it has contents, those from before the phase follow, and then those from after it. A far piece that has
 * not changed is left out. A last one has no size, and the digest of all changes to far areas from the start of
 * the phase `first` to that of `last`. */
typedef struct {
    uint64_t area, offset, size;
    uint64_t digest, has_contents;
} riffle_memory_piece;

/* Followed by two stacks, as stack_format.h says. The first has the call that a frame is making, the word's own
 * address in static data, or the calls that allocated a block. The second is that of the word's last change. */
typedef struct {
    uint64_t visit, area_size, first_stack_size;
    uint32_t is_atomic, holds_lock; /* that change */
    uint32_t is_unguarded;          /* several threads changed it with neither */
    uint32_t is_shared;             /* several threads changed it */
} riffle_writer;

/* Stacks, libraries and heaps lie up here. Their addresses depend on the team, so pointers are not compared. */
static inline uint32_t riffle_word_is_pointer(uint64_t word)
{
    return word - (UINT64_C(0x55) << 40) < UINT64_C(0x2b) << 40;
}

#endif

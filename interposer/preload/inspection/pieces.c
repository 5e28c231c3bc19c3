#include "interposer/preload/inspection/steps.h"

#include <stdlib.h>

enum { MOST_PIECES = 1 << 20, ROOM_FOR_CONTENTS = 16 << 20 };

/* As it was before the phase. */
typedef struct {
    uint64_t area, offset, size, digest;
    char *contents; /* may be NULL */
} earlier_piece;

static earlier_piece *pieces;
static size_t piece_count, room_used;
static char *room;
static uint64_t earlier_changes; /* to far areas */

static int compare_pieces(const void *first, const void *second)
{
    const earlier_piece *a = first, *b = second;
    return a->area != b->area ? (a->area > b->area) - (a->area < b->area)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static size_t size_at(const memory_area *area, size_t offset)
{
    return area->size - offset < RIFFLE_MEMORY_PIECE_SIZE ? area->size - offset : RIFFLE_MEMORY_PIECE_SIZE;
}

static void remember(void *context, const memory_area *area)
{
    const riffle_inspection *wanted = context;
    for (size_t offset = 0; offset < area->size && piece_count < MOST_PIECES;
         offset += RIFFLE_MEMORY_PIECE_SIZE) {
        if (wanted->step == RIFFLE_INSPECT_PIECE && (area->number != wanted->area || offset != wanted->offset))
            continue;
        size_t size = size_at(area, offset);
        char *contents = room_used + size <= ROOM_FOR_CONTENTS ? room + room_used : NULL;
        if (contents)
            area_copy(contents, area, offset, size);
        room_used += contents ? size : 0;
        pieces[piece_count++] =
            (earlier_piece){area->number, offset, size, area_digest(area, offset, size), contents};
        earlier_changes += area->is_near ? 0 : pieces[piece_count - 1].digest;
    }
}

static void subtract_origin(void *context, const memory_area *area)
{
    (void)context;
    for (size_t offset = 0; offset < area->size && !area->is_near; offset += RIFFLE_MEMORY_PIECE_SIZE)
        earlier_changes -= area_digest(area, offset, size_at(area, offset));
}

/* A word that has become a pointer is recorded as it was. */
static void undo_pointers(uint64_t *after, const char *before, size_t size, bool is_near)
{
    for (size_t i = 0; i < size / sizeof *after; i++) {
        uint64_t earlier;
        __builtin_memcpy(&earlier, before + i * sizeof earlier, sizeof earlier);
        if (after[i] != earlier && (is_near ? area_word_points(after[i]) : riffle_word_is_pointer(after[i])))
            after[i] = earlier;
    }
}

static void record_if_changed(void *context, const memory_area *area)
{
    static struct {
        riffle_memory_piece piece;
        char contents[2 * RIFFLE_MEMORY_PIECE_SIZE];
    } entry;
    static uint64_t after[RIFFLE_MEMORY_PIECE_SIZE / sizeof(uint64_t)];
    (void)context;
    for (size_t offset = 0; offset < area->size; offset += RIFFLE_MEMORY_PIECE_SIZE) {
        size_t size = size_at(area, offset);
        const earlier_piece *before = bsearch(&(earlier_piece){area->number, .offset = offset}, pieces,
                                              piece_count, sizeof *pieces, compare_pieces);
        if (!before || before->size != size || area->has_returned)
            continue;
        entry.piece = (riffle_memory_piece){area->number, offset, size, area_digest(area, offset, size),
                                            before->contents != NULL};
        if (entry.piece.digest == before->digest && !area->is_near)
            continue;
        if (before->contents) {
            area_copy(entry.contents, &(memory_area){.start = before->contents}, 0, size);
            area_copy(after, area, offset, size);
            undo_pointers(after, before->contents, size, area->is_near);
            area_copy(entry.contents + size, &(memory_area){.start = (char *)after}, 0, size);
        }
        inspection_record(&entry, sizeof entry.piece + (before->contents ? 2 * size : 0));
    }
}

static void begin_phase(const riffle_inspection *wanted, uint64_t phase, uint64_t visit)
{
    (void)visit;
    if (phase == wanted->first && phase < wanted->last)
        areas_visit_all(subtract_origin, NULL);
    if (phase < wanted->last)
        return;
    pieces = inspection_map(MOST_PIECES * sizeof *pieces);
    room = inspection_map(ROOM_FOR_CONTENTS);
    areas_visit_all(remember, (void *)wanted);
    qsort(pieces, piece_count, sizeof *pieces, compare_pieces);
}

/* A last entry with no size shows that the phase has ended. */
static void end_phase(const riffle_inspection *wanted, uint64_t phase, uint64_t visit)
{
    (void)visit;
    if (phase < wanted->last)
        return;
    areas_visit_all(record_if_changed, NULL);
    inspection_record(
        &(riffle_memory_piece){.area = UINT64_MAX, .digest = wanted->first < phase ? earlier_changes : 0},
        sizeof(riffle_memory_piece));
}

const inspection_step step_of_pieces = {begin_phase, end_phase};

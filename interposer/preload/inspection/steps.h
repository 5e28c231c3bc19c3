/* What the steps of an inspection share. They read the program's memory without libc, whose functions a
 * sanitizer would check. */
#ifndef RIFFLE_INSPECTION_STEPS_H
#define RIFFLE_INSPECTION_STEPS_H

#include "interposer/abi/record_format.h"
#include "interposer/preload/inspection/inspection.h"

#include <stdbool.h>
#include <stddef.h>

enum { LARGEST_NEAR_AREA = 1 << 18 };

typedef struct {
    uint64_t number;
    char *start;
    size_t size; /* a multiple of 4 */
    bool is_near;
    void *const *calls; /* that allocated a block, or the one that a frame is making */
    uint32_t depth;
    bool has_returned; /* a frame, since the visit began */
} memory_area;

typedef void area_visitor(void *context, const memory_area *area);

/* areas.c */

/* At the start of a visit: finds the frames from `caller` outwards, and the static data that `code` may use. */
void areas_find(const void *code, const void *caller);

/* For a visit that outlasts the call in which it began. */
void areas_mark_returned_frames(void);

/* `visit` must not allocate or free. */
void areas_visit_near(area_visitor *visit, void *context);
void areas_visit_all(area_visitor *visit, void *context);

/* The sum of a hash of each word, so a word that is the same at two times drops out of their difference. */
uint64_t area_digest(const memory_area *area, size_t offset, size_t size);
void area_copy(void *into, const memory_area *area, size_t offset, size_t size);

/* Whether it points into mapped memory. In a frame, a number of 4 bytes often lies beside half of an old
 * pointer. */
bool area_word_points(uint64_t word);

/* inspection.c */

extern riffle_visit_kind inspection_visit_kind;
extern uint64_t inspection_visited_site;

/* Zeros, which cost nothing until they are touched, and are never freed. */
void *inspection_map(size_t size);
void inspection_record(const void *entry, size_t size);

typedef struct {
    void (*begin_phase)(const riffle_inspection *wanted, uint64_t phase, uint64_t visit);
    void (*end_phase)(const riffle_inspection *wanted, uint64_t phase, uint64_t visit);
} inspection_step;

extern const inspection_step step_of_digests, step_of_pieces, step_of_writer;

#endif

/* An open accumulator, as the files that begin it, add to it and end it share it. */
#ifndef RIFFLE_MARKS_SUMS_H
#define RIFFLE_MARKS_SUMS_H

#include "interposer/abi/typed_sums.h"
#include "interposer/preload/base/kept_terms.h"

enum { RIFFLE_SUM_TEXT = 256 };

/* Reused but never freed, so that a term for a checked sum finds a changed id and not freed memory. */
struct riffle_sums {
    uint64_t id; /* 0 while unused */
    uint64_t slots, epoch;
    riffle_exact *parts[2]; /* real and imaginary */
    riffle_kept_terms *kept;
    _Atomic uint64_t extended_terms;
    uint32_t first_slot; /* as the program counts */
    char name[RIFFLE_SUM_TEXT], place[RIFFLE_SUM_TEXT];
    struct riffle_sums *next;
};

/* sums.c */

/* Writes FILE:LINE, and gives it back. */
const char *riffle_sums_place(char place[RIFFLE_SUM_TEXT], const char *file, uint32_t line);
void riffle_sums_require_name_and_count(const char *macro, const char *name, int64_t count, const char *place);
void riffle_sums_require_slots_in_range(const struct riffle_sums *sums);
void riffle_sums_release(struct riffle_sums *sums);

void riffle_sums_add_typed(const riffle_acc *acc, int64_t slot, const void *term, uint32_t type);
void riffle_sums_add_total(const riffle_acc *acc, int64_t slot, const void *total, uint32_t type);

/* checks.c */

void riffle_sums_require_count(const riffle_acc *acc, int64_t count);
void riffle_sums_end(const riffle_acc *acc, const char *file, uint32_t line);

#endif

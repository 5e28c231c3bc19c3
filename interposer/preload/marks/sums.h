/* Tracked sums and recorded results: the runtime behind RIFFLE_ACC, RIFFLE_TERM, RIFFLE_CHECK and
 * RIFFLE_RESULT. */
#ifndef RIFFLE_MARKS_SUMS_H
#define RIFFLE_MARKS_SUMS_H

#include "interposer/abi/runtime.h"

void riffle_sums_begin(riffle_acc *acc, const char *name, int64_t slots, const char *file, uint32_t line);
void riffle_sums_add(struct riffle_sums *sums, uint64_t id, int64_t slot, uint64_t bits, uint32_t is_float);
void riffle_sums_check(const riffle_acc *acc, const void *values, uint32_t type, const char *file,
                       uint32_t line);
void riffle_sums_record_result(const char *name, const void *values, uint32_t type, int64_t count,
                               const char *file, uint32_t line);

/* Reports a sum that was begun in this epoch or a later one, and is still open. */
void riffle_sums_report_unchecked(uint64_t since_epoch);

#endif

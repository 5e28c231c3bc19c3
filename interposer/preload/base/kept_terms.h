/* Under --worst-order, keeps the terms of one slot as they arrive, and records them as a result. */
#ifndef RIFFLE_BASE_KEPT_TERMS_H
#define RIFFLE_BASE_KEPT_TERMS_H

#include "interposer/abi/runtime.h"

#include <stdbool.h>

typedef struct riffle_kept_terms riffle_kept_terms;

void riffle_kept_terms_start(void);
bool riffle_kept_terms_are_wanted(void);

/* NULL unless this run keeps terms of a sum of this name. */
riffle_kept_terms *riffle_kept_terms_begin(const char *name);
void riffle_kept_terms_add(riffle_kept_terms *kept, uint64_t slot, uint64_t bits, bool is_float);

/* What kernels are to keep. It has no room where that is nothing. Accepts NULL. */
riffle_gpu_kept riffle_kept_terms_of_kernels(const riffle_kept_terms *kept);

/* Frees them, having recorded them if this is the wanted check. Accepts NULL. */
void riffle_kept_terms_end(riffle_kept_terms *kept);

#endif

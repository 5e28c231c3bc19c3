/* The summary's list of the kernels that `riffle cc` gave a twin. */
#ifndef RIFFLE_JUDGE_KERNELS_H
#define RIFFLE_JUDGE_KERNELS_H

#include "sweep/store/runs.h"

#include <jansson.h>

/* Each with what was amplified and, from the summary's `orders`, the measures of its block order. */
json_t *kernels_summarise(const run_list *runs, const json_t *orders);

#endif

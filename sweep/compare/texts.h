/* Compares two texts whose lines keep their order. Every token counts. */
#ifndef RIFFLE_COMPARE_TEXTS_H
#define RIFFLE_COMPARE_TEXTS_H

#include "sweep/compare/difference.h"

void texts_compare(const output_pair *pair);

/* Only finds whether they differ in more than their floating-point values, and returns how, or NULL. The caller
 * frees it. */
char *texts_describe_all_but_reals(const output_pair *pair);

#endif

/* Compares standard error, where threads and ranks write as they come. Only its floating-point values count,
 * and each line is paired with one of the same wording, wherever that stands. */
#ifndef RIFFLE_COMPARE_LOGS_H
#define RIFFLE_COMPARE_LOGS_H

#include "sweep/compare/difference.h"

void logs_compare(const output_pair *pair);

#endif

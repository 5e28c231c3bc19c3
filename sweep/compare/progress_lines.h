/* Compares the lines that a program prints whenever some time has passed.
 *
 * Which of them a run prints follows the clock, but what each says of the computation is a result. So each line
 * is held against the one for the same point of the run, in the reference or else in the baseline's fast
 * control, which prints the most. That point is given by the line's "key": the fewest leading values that tell
 * the control's lines apart, such as a step. */
#ifndef RIFFLE_COMPARE_PROGRESS_LINES_H
#define RIFFLE_COMPARE_PROGRESS_LINES_H

#include "sweep/compare/difference.h"

#define PROGRESS_ROOM ((size_t)128 << 20)

/* On standard error, only floating-point values count, and a line without a twin is no gap. */
void progress_lines_compare(const output_pair *pair, const line_pool *expected, const line_pool *found);

#endif

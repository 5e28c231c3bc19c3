/* Writes the code that tests, as a loop begins, whether the pointers in it overlap. */
#ifndef RIFFLE_SCAN_INSPECTOR_H
#define RIFFLE_SCAN_INSPECTOR_H

#include "interposer/compile/scan/reordering.h"

/* The last three arguments of RIFFLE_FOUND_ENTER; or NULL where an address cannot safely be computed ahead. The
 * caller frees it. */
char *inspector_write(const model *of, const scope *loop, const loop_verdict *verdict);

#endif

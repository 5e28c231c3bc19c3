/* The rules report only what is wrong beyond reasonable doubt, the opposite of what reordering must assume. */
#ifndef RIFFLE_SCAN_RULES_H
#define RIFFLE_SCAN_RULES_H

#include "interposer/compile/scan/model/model.h"
#include "interposer/compile/scan/results.h"

void rules_check_spelling(scan_results *into, const source_file *file);
void rules_check_constructs(scan_results *into, const model *of);
void rules_check_sharing(scan_results *into, const model *of);
void rules_check_cuda(scan_results *into, const model *of);

/* Whether every thread of a parallel region runs one and the same loop over the data. */
bool rules_repeats_loop(const model *of, const scope *region);

/* Whether all of the region's threads see one copy of what is accessed. */
bool rules_is_shared(const model *of, const scope *region, const memory_access *made);

/* Whether it updates a bin that the data choose, as a histogram does, and no scatter by a permutation. */
bool rules_counts_into_bins(const memory_access *written);

#endif

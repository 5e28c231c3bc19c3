/* Once two texts have fallen out of step, as with one more iteration in one of them, their verdict is known but
 * not that of each quantity. So the rest of each quantity's values are held against those of the same name. */
#ifndef RIFFLE_COMPARE_BY_NAME_H
#define RIFFLE_COMPARE_BY_NAME_H

#include "sweep/compare/difference.h"

/* Only the tallies change. They have the tokens before `first_index` already. A quantity whose values merely
 * come in another order is said to, unless it is among those that other runs have `changed`. */
void by_name_compare(const output_pair *pair, uint64_t first_index, const bit_set *changed);

#endif

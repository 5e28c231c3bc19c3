/* Turns what the race detector recorded into races between lines of source. */
#ifndef RIFFLE_SYMBOLS_RACES_H
#define RIFFLE_SYMBOLS_RACES_H

#include "sweep/model/race.h"
#include "sweep/symbols/symbols.h"

#include <stdio.h>

/* Adds it, unless `all` has that pair of lines, or the source shows that the compiler made the race. */
void races_add(race_list *all, symbol_cache *cache, const riffle_race *recorded);

/* Whether the compiler made it. `lines` are those of the two accesses in `source`. `is_one_store` says that
 * both are writes by one instruction, in threads of one team. */
bool added_stores_explain(FILE *source, const uint32_t lines[2], bool is_one_store);

#endif

/* Turns what the race detector recorded into races between lines of source. */
#ifndef RIFFLE_SYMBOLS_RACES_H
#define RIFFLE_SYMBOLS_RACES_H

#include "sweep/model/race.h"
#include "sweep/symbols/symbols.h"

/* Adds it, unless `all` has that pair of lines, or the source shows that the compiler made the race. */
void races_add(race_list *all, symbol_cache *cache, const riffle_race *recorded);

#endif

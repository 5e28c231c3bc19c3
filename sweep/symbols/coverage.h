/* Names the sites that a run has used, and finds the regions of its binaries that it has not. */
#ifndef RIFFLE_SYMBOLS_COVERAGE_H
#define RIFFLE_SYMBOLS_COVERAGE_H

#include "sweep/model/coverage.h"
#include "sweep/model/run.h"
#include "sweep/symbols/symbols.h"

/* Of a baseline that has just ended, since a stored run keeps no uses. The caller frees it. */
site_coverage coverage_find(symbol_cache *cache, const run *ended);

#endif

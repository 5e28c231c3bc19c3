/* Sites: the regions, loops, launches and calls whose order riffle varies. Under `riffle blame` a selection
 * says what this run does at each. In any other run all are amplified. */
#ifndef RIFFLE_BASE_SITES_H
#define RIFFLE_BASE_SITES_H

#include "interposer/abi/record_format.h"

#include <stdbool.h>

void riffle_selection_load(void);

/* NULL in any other run. */
const riffle_selection *riffle_selection_get(void);
riffle_treatment riffle_selection_treatment(uint64_t site);

/* The same for a site that the source names. Records it the first time that a run meets it. */
riffle_treatment riffle_selection_meet(riffle_site_kind kind, const char *file, uint32_t line,
                                       const char *name);

/* NULL unless this kernel's float atomics are to be exact. */
const riffle_scales *riffle_selection_scales(uint64_t kernel);

/* Records a site of that file, unless the run has met it before. */
void riffle_selection_record(riffle_site site, const char *file, const char *name);

/* The id of a site that the source names. */
uint64_t riffle_selection_name(riffle_site_kind kind, const char *file, uint32_t line, const char *name);

/* How many times this run has been at this site before, under `riffle blame` or not. Every visit draws from a
 * stream of its own, so one site's schedule does not depend on what any other did. */
uint64_t riffle_sites_visit(uint64_t site);

#endif

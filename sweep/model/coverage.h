/* Which sites an input gives something to vary, and which it does not. */
#ifndef RIFFLE_MODEL_COVERAGE_H
#define RIFFLE_MODEL_COVERAGE_H

#include "sweep/model/site.h"

typedef struct {
    named_site site;
    riffle_idleness reason;
} idle_site;

typedef LIST(idle_site) idle_site_list;

/* Owns all that it points to. A line is in one list at most. All zeros knows of no site. */
typedef struct {
    named_site_list exercised;
    idle_site_list unexercised;
} site_coverage;

/* Such as "never ran". */
const char *idleness_name(riffle_idleness reason);

/* Both add a copy. A site stays unexercised only until something exercises its line. */
void coverage_add_exercised(site_coverage *coverage, const named_site *site);
void coverage_add_idle(site_coverage *coverage, const idle_site *idle);

/* NULL unless that site is unexercised. */
const idle_site *coverage_find_idle(const site_coverage *coverage, const named_site *site);

/* For a suite: how many sites a test exercises that `all` does not yet; and to add that test to it. */
size_t coverage_count_new(const site_coverage *all, const site_coverage *of_test);
void coverage_merge(site_coverage *all, const site_coverage *of_test);

/* Removes the unexercised sites from a list. */
void coverage_keep_exercised(named_site_list *sites, const site_coverage *coverage);

/* Those that ran come first, and then by file and line. */
void coverage_sort(site_coverage *coverage);
void coverage_free(site_coverage *coverage);

#endif

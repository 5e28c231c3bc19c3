#include "sweep/model/coverage.h"

#include <stdlib.h>
#include <string.h>

const char *idleness_name(riffle_idleness reason)
{
    static const char *const names[RIFFLE_IDLENESSES] = {[RIFFLE_IDLE_NEVER_RAN] = "never ran",
                                                         [RIFFLE_IDLE_TEAM] = "a team of one",
                                                         [RIFFLE_IDLE_CHUNK] = "a loop of one chunk",
                                                         [RIFFLE_IDLE_TRIP] = "a loop of one trip",
                                                         [RIFFLE_IDLE_BLOCK] = "a kernel of one block"};
    return names[reason];
}

static bool is_same_site(const named_site *a, const named_site *b)
{
    if (a->kind != b->kind || a->place.line != b->place.line)
        return false;
    return a->place.line ? is_same_text(a->place.file, b->place.file)
           : a->address  ? is_same_text(a->address, b->address)
                         : is_same_text(a->place.function, b->place.function);
}

static bool is_exercised(const site_coverage *coverage, const named_site *site)
{
    return LIST_FIND(each, coverage->exercised, is_same_site(each, site));
}

const idle_site *coverage_find_idle(const site_coverage *coverage, const named_site *site)
{
    return LIST_FIND(each, coverage->unexercised, is_same_site(&each->site, site));
}

void coverage_add_exercised(site_coverage *coverage, const named_site *site)
{
    if (is_exercised(coverage, site))
        return;
    LIST_ADD(coverage->exercised, named_site_copy(site));
    idle_site_list *all = &coverage->unexercised;
    idle_site *idle = LIST_FIND(each, *all, is_same_site(&each->site, site));
    if (!idle)
        return;
    named_site_free(&idle->site);
    memmove(idle, idle + 1, (size_t)(all->items + --all->count - idle) * sizeof *idle);
}

void coverage_add_idle(site_coverage *coverage, const idle_site *idle)
{
    idle_site *known = LIST_FIND(each, coverage->unexercised, is_same_site(&each->site, &idle->site));
    if (known)
        known->reason = idle->reason > known->reason ? idle->reason : known->reason;
    else if (!is_exercised(coverage, &idle->site))
        LIST_ADD(coverage->unexercised, (idle_site){named_site_copy(&idle->site), idle->reason});
}

size_t coverage_count_new(const site_coverage *all, const site_coverage *of_test)
{
    size_t count = 0;
    FOR_EACH(site, of_test->exercised)
        count += !is_exercised(all, site);
    return count;
}

void coverage_merge(site_coverage *all, const site_coverage *of_test)
{
    FOR_EACH(site, of_test->exercised)
        coverage_add_exercised(all, site);
    FOR_EACH(idle, of_test->unexercised)
        coverage_add_idle(all, idle);
    coverage_sort(all);
}

void coverage_keep_exercised(named_site_list *sites, const site_coverage *coverage)
{
    size_t kept = 0;
    FOR_EACH(site, *sites) {
        if (coverage_find_idle(coverage, site))
            named_site_free(site);
        else
            sites->items[kept++] = *site;
    }
    sites->count = kept;
}

static int compare_idle(const void *first, const void *second)
{
    const idle_site *a = first, *b = second;
    int32_t order = (a->reason == RIFFLE_IDLE_NEVER_RAN) - (b->reason == RIFFLE_IDLE_NEVER_RAN);
    order = order ? order : !a->site.place.file - !b->site.place.file;
    order = order ? order : strcmp(a->site.place.file ?: "", b->site.place.file ?: "");
    order =
        order ? order : (a->site.place.line > b->site.place.line) - (a->site.place.line < b->site.place.line);
    return order ? order : strcmp(a->site.place.function ?: "", b->site.place.function ?: "");
}

void coverage_sort(site_coverage *coverage)
{
    if (coverage->unexercised.count > 1)
        qsort(coverage->unexercised.items, coverage->unexercised.count, sizeof(idle_site), compare_idle);
}

void coverage_free(site_coverage *coverage)
{
    named_site_list_free(&coverage->exercised);
    FOR_EACH(idle, coverage->unexercised)
        named_site_free(&idle->site);
    free(coverage->unexercised.items);
    *coverage = (site_coverage){0};
}

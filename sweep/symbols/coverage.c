#include "sweep/symbols/coverage.h"

#include "sweep/symbols/source_text.h"

#include <stdlib.h>

typedef struct {
    const run_use *first;
    bool is_idle;
} used_part;

static named_site name_site(symbol_cache *cache, const run_use *use)
{
    named_site named = symbols_find_site(cache, &use->facts.site, use->name);
    if (named.kind == RIFFLE_SITE_REGION && !named.place.file)
        named.address = symbols_address(&use->facts.site.place);
    return named;
}

/* A site is unexercised if any of its parts was idle at every visit. */
static void add_uses(site_coverage *coverage, symbol_cache *cache, const run *ended)
{
    MAP(used_part) parts = {0};
    FOR_EACH(use, ended->uses) {
        uint64_t key = riffle_mix(use->facts.site.id, use->facts.part);
        MAP_ADD(parts, key, (used_part){use, true});
        MAP_FIND(parts, key)->is_idle &= use->facts.is_idle != 0;
    }
    FOR_EACH(whole, parts) {
        if (whole->first->facts.part != 0)
            continue;
        const used_part *idle =
            whole->is_idle
                ? whole
                : LIST_FIND(each, parts,
                            each->is_idle && each->first->facts.site.id == whole->first->facts.site.id);
        named_site named = name_site(cache, whole->first);
        if (idle)
            coverage_add_idle(coverage, &(idle_site){named, idle->first->facts.idleness});
        else
            coverage_add_exercised(coverage, &named);
        named_site_free(&named);
    }
    MAP_FREE(parts);
}

/* Tasks and target regions are outlined too, and only the source tells them apart. */
static bool is_users_region(const source_place *place)
{
    if (starts_with(place->file, "/usr/include/"))
        return false;
    SCOPED char *own = source_text_line(place);
    if (!own || strcasestr(own, "parallel"))
        return own;
    /* Optimised code may start at its first statement. */
    source_place above = {.file = place->file};
    string_list reduced = source_text_reductions(&above.line, place);
    string_list_free(&reduced);
    SCOPED char *directive = source_text_line(&above);
    return directive && strcasestr(directive, "parallel");
}

site_coverage coverage_find(symbol_cache *cache, const run *ended)
{
    site_coverage coverage = {0};
    add_uses(&coverage, cache, ended);
    FOR_EACH(path, ended->binaries) {
        source_place_list outlined = symbols_list_outlined(cache, *path);
        FOR_EACH(place, outlined) {
            idle_site idle = {{*place, .kind = RIFFLE_SITE_REGION}, RIFFLE_IDLE_NEVER_RAN};
            if (!place->function)
                idle.site.place.function = "an unnamed function";
            if (is_users_region(place))
                coverage_add_idle(&coverage, &idle);
        }
        source_place_list_free(&outlined);
    }
    coverage_sort(&coverage);
    return coverage;
}

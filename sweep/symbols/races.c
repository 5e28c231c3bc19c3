#include "sweep/symbols/races.h"

#include "sweep/symbols/added_stores.h"

static bool is_compilers_own(const riffle_race *recorded, const race *named)
{
    const source_place *first = &named->accesses[0].place, *second = &named->accesses[1].place;
    FILE *source = first->file && is_same_text(first->file, second->file) ? fopen(first->file, "re") : NULL;
    if (!source)
        return false;
    const riffle_access *accesses = recorded->accesses;
    bool is_one_store = accesses[0].writes && accesses[1].writes &&
                        accesses[0].place.address == accesses[1].place.address &&
                        recorded->site == recorded->outermost_site;
    bool is_own = added_stores_explain(source, (uint32_t[]){first->line, second->line}, is_one_store);
    fclose(source);
    return is_own;
}

void races_add(race_list *all, symbol_cache *cache, const riffle_race *recorded)
{
    race named = {.sites = {recorded->site, recorded->outermost_site}};
    for (size_t i = 0; i < COUNT_OF(named.accesses); i++) {
        const riffle_access *access = &recorded->accesses[i];
        named.accesses[i] = (race_access){symbols_find(cache, &access->place), access->size,
                                          access->writes != 0, access->is_atomic != 0};
    }
    if (race_list_covers(all, &named) || is_compilers_own(recorded, &named))
        race_free(&named);
    else
        LIST_ADD(*all, named);
}

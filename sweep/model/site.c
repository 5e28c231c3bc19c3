#include "sweep/model/site.h"

#include <stdlib.h>
#include <string.h>

const char *site_kind_name(riffle_site_kind kind)
{
    static const char *const names[RIFFLE_SITE_KINDS] = {
        "region",    "loop",   "kernel",     "launch", "loop",  "reduction", "receive", "arrival", "buffer",
        "buffering", "stream", "allocation", "query",  "query", "query",     "lock",    "threads"};
    return names[kind];
}

bool source_place_is_named(const source_place *place)
{
    return place->function && !strstr(place->function, "+0x");
}

bool source_places_share_line(const source_place *a, const source_place *b)
{
    return a->line > 0 && a->line == b->line && is_same_text(a->file, b->file);
}

source_place source_place_copy(const source_place *place)
{
    return (source_place){copy_text(place->file), place->line, copy_text(place->function)};
}

void source_place_free(source_place *place)
{
    free(place->file);
    free(place->function);
}

named_site named_site_copy(const named_site *site)
{
    return (named_site){source_place_copy(&site->place), site->kind, source_place_copy(&site->caller),
                        copy_text(site->address)};
}

void named_site_free(named_site *site)
{
    source_place_free(&site->place);
    source_place_free(&site->caller);
    free(site->address);
}

void source_place_list_free(source_place_list *places)
{
    FOR_EACH(place, *places)
        source_place_free(place);
    free(places->items);
}

void named_site_list_free(named_site_list *sites)
{
    FOR_EACH(site, *sites)
        named_site_free(site);
    free(sites->items);
}

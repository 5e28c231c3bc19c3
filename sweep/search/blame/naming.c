#include "sweep/search/blame/naming.h"

#include "sweep/symbols/allocations.h"
#include "sweep/symbols/call_stack.h"

/* Where no line of the user's leads to it. A draw of random bytes is known by what the program has called. */
static named_site name_without_users_line(symbol_cache *symbols, const run_site *site)
{
    named_site named = {.kind = site->facts.kind};
    if (!*site->name || site->facts.kind == RIFFLE_SITE_TEAM)
        named = call_stack_innermost(symbols, site->stack, site->facts.kind);
    const char *path = site->facts.place.path;
    SCOPED char *program = printable(basename(path), strlen(basename(path)));
    if (!named.place.function)
        named.place.function = *site->name ? format_text("%s (%s)", program, site->name) : copy_text(program);
    return named;
}

/* An offset alone says little, so the nearest caller with a name says what the code is for. */
static void add_named_caller(named_site *named, symbol_cache *symbols, const run_site *site)
{
    if (named->caller.file || source_place_is_named(&named->place))
        return;
    source_place_list stack = call_stack_name(symbols, site->stack ?: "");
    /* The frames before the site's own are those of the runtime that it calls. */
    const source_place *own = LIST_FIND(each, stack, is_same_text(each->function, named->place.function));
    const source_place *nearest = LIST_FIND(each, stack, (!own || each > own) && source_place_is_named(each));
    if (nearest) {
        source_place_free(&named->caller);
        named->caller = source_place_copy(nearest);
    }
    source_place_list_free(&stack);
}

named_site naming_by_calls(symbol_cache *symbols, const run_site *site)
{
    allocation found = allocation_find(symbols, RIFFLE_WATCHED_HEAP, site->stack, strlen(site->stack));
    free(found.name);
    if (found.place.file)
        return (named_site){source_place_copy(&found.place), .kind = site->facts.kind};
    named_site named = name_without_users_line(symbols, site);
    add_named_caller(&named, symbols, site);
    return named;
}

named_site naming_any(symbol_cache *symbols, const run_site *site)
{
    riffle_site_kind kind = site->facts.kind;
    if (kind >= RIFFLE_SITE_CORES)
        return naming_by_calls(symbols, site);
    named_site named = symbols_find_site(symbols, &site->facts, site->name);
    if (kind != RIFFLE_SITE_REGION && !riffle_site_kind_is_mpis(kind))
        return named;
    if (site->facts.body)
        named.caller = call_stack_users_call(symbols, site->stack);
    if (!named.caller.file && !source_place_is_named(&named.caller)) {
        source_place_free(&named.caller);
        named.caller = (source_place){0};
    }
    named.address = named.place.file ? NULL : symbols_address(&site->facts.place);
    add_named_caller(&named, symbols, site);
    return named;
}

#include "sweep/judge/races.h"

#include "plots/phrases.h"
#include "sweep/judge/added_stores.h"
#include "sweep/store/json_values.h"
#include "sweep/symbols/symbols.h"

#include <inttypes.h>

static json_t *describe_access(const riffle_access *access)
{
    json_t *described = symbols_describe(&access->place);
    json_object_update_new(described, json_pack("{ss si sb}", "access", access->writes ? "write" : "read",
                                                "bytes", (int)access->size, "atomic", access->is_atomic != 0));
    return described;
}

static json_t *id_of(uint64_t site)
{
    return json_text(format_text("%016" PRIx64, site));
}

static json_t *describe(const riffle_race *race)
{
    return need(json_pack("{s[oo] s[oo]}", "sites", id_of(race->site), id_of(race->outermost_site), "accesses",
                          describe_access(&race->accesses[0]), describe_access(&race->accesses[1])));
}

bool races_is_in(const json_t *race, uint64_t site)
{
    json_t *id = id_of(site), *sites = json_object_get(race, "sites");
    bool is_in = json_equal(id, json_array_get(sites, 0)) || json_equal(id, json_array_get(sites, 1));
    json_decref(id);
    return is_in;
}

static const json_t *access_of(const json_t *race, size_t which)
{
    return json_array_get(json_object_get(race, "accesses"), which);
}

static bool is_forgotten(const json_t *access)
{
    return !*field_text(access, "function");
}

static bool is_same_line(const json_t *a, const json_t *b)
{
    const char *key = field_number(a, "line") > 0 ? "file" : "function";
    return field_number(a, "line") == field_number(b, "line") && field_is(a, key, field_text(b, key));
}

/* Whether `known` says all that `race` does. The earlier of two accesses may have been forgotten. */
static bool covers(const json_t *known, const json_t *race)
{
    if (!json_equal(json_object_get(known, "sites"), json_object_get(race, "sites")))
        return false;
    for (size_t turn = 0; turn < 2; turn++)
        if (is_same_line(access_of(known, turn), access_of(race, 1)) &&
            (is_forgotten(access_of(race, 0)) || is_same_line(access_of(known, 1 - turn), access_of(race, 0))))
            return true;
    return false;
}

/* Two runs that each forgot one access of a pair, and saw the other, make a whole witness between them. */
static bool completes(json_t *known, const json_t *race)
{
    const json_t *mine = access_of(known, 0), *other = access_of(race, 1);
    if (!is_forgotten(mine) || !is_forgotten(access_of(race, 0)) ||
        !json_equal(json_object_get(known, "sites"), json_object_get(race, "sites")) ||
        !field_is(mine, "access", field_text(other, "access")) ||
        !field_is(access_of(known, 1), "access", field_text(access_of(race, 0), "access")))
        return false;
    json_array_set_new(json_object_get(known, "accesses"), 0, json_deep_copy(other));
    return true;
}

static bool is_covered(const json_t *all, const json_t *race)
{
    for (size_t i = 0; i < json_array_size(all); i++)
        if (covers(json_array_get(all, i), race))
            return true;
    return false;
}

static bool is_compilers_own(const riffle_race *race, const json_t *described)
{
    const json_t *first = access_of(described, 0), *second = access_of(described, 1);
    const riffle_access *accesses = race->accesses;
    bool is_one_store = accesses[0].writes && accesses[1].writes &&
                        accesses[0].place.address == accesses[1].place.address &&
                        race->site == race->outermost_site;
    FILE *source =
        field_is(first, "file", field_text(second, "file")) ? fopen(field_text(first, "file"), "re") : NULL;
    uint32_t lines[] = {(uint32_t)field_number(first, "line"), (uint32_t)field_number(second, "line")};
    bool is_own = source && added_stores_explain(source, lines, is_one_store);
    if (source)
        fclose(source);
    return is_own;
}

void races_add(json_t *all, const riffle_race *race)
{
    json_t *described = describe(race);
    if (!is_covered(all, described) && !is_compilers_own(race, described))
        json_array_append(all, described);
    json_decref(described);
}

static void merge_one(json_t *all, const json_t *race, const char *token)
{
    if (is_covered(all, race))
        return;
    for (size_t i = json_array_size(all); i-- > 0;) {
        if (covers(race, json_array_get(all, i)))
            json_array_remove(all, i);
        else if (completes(json_array_get(all, i), race))
            return;
    }
    json_t *copy = json_deep_copy(race);
    json_object_set_new(copy, "token", json_string(token));
    json_array_append_new(all, copy);
}

void races_merge(json_t *all, const run *witness)
{
    char token[RIFFLE_TOKEN_SIZE];
    riffle_token_format(token, &witness->token);
    for (size_t i = 0; i < json_array_size(witness->races); i++)
        merge_one(all, json_array_get(witness->races, i), token);
}

json_t *races_publish(const json_t *race)
{
    json_t *copy = json_deep_copy(race);
    json_object_del(copy, "sites");
    return copy;
}

json_t *races_summarise(const run_list *runs)
{
    json_t *all = json_array();
    for (size_t i = 0; i < runs->count; i++)
        races_merge(all, &runs->items[i]);
    for (size_t i = 0; i < json_array_size(all); i++)
        json_array_set_new(all, i, races_publish(json_array_get(all, i)));
    return all;
}

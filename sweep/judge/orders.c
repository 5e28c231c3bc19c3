#include "sweep/judge/orders.h"

#include "common/command/failure.h"
#include "entropy/gmp/code.h"

/* A scatter plot gains nothing from more. */
enum { MOST_EXAMPLE_POINTS = 1024 };

typedef struct {
    const run_order *first;
    size_t first_seen;
    riffle_order_set sets[RIFFLE_CONFIG_COUNT];
    json_t *codes, *examples;
} site_orders;

typedef LIST(site_orders) site_list;

static site_orders *find_site(site_list *sites, const run_order *order, size_t run_count)
{
    for (size_t i = 0; i < sites->count; i++)
        if (sites->items[i].first->kind == order->kind && strcmp(sites->items[i].first->site, order->site) == 0)
            return &sites->items[i];
    site_orders site = {
        .first = order, .first_seen = sites->count, .codes = json_array(), .examples = json_object()};
    for (size_t i = 0; i < run_count; i++)
        json_array_append_new(site.codes, json_null());
    LIST_ADD(*sites, site);
    return &sites->items[sites->count - 1];
}

static json_t *describe_example(const uint32_t *items, uint32_t n)
{
    json_t *points = json_array();
    uint32_t stride = (n - 1) / MOST_EXAMPLE_POINTS + 1;
    for (uint32_t place = 0; place < n; place++)
        if (items[place] % stride == 0)
            json_array_append_new(points, json_pack("[ii]", (int)items[place], (int)place));
    return json_pack("{si so}", "n", (int)n, "points", points);
}

static void add_run(sweep_store *store, site_list *sites, const run_list *runs, size_t index)
{
    const run *run = &runs->items[index];
    const char *config = riffle_config_name(run->token.config);
    uint32_t *all_items = store_load_orders(store, run), *items = all_items;
    for (size_t i = 0; items && i < run->orders.count; items += run->orders.items[i++].n) {
        uint32_t n = run->orders.items[i].n;
        site_orders *site = find_site(sites, &run->orders.items[i], runs->count);
        if (!riffle_order_set_add(&site->sets[run->token.config], items, n))
            fail("out of memory");
        json_array_set_new(site->codes, index, json_real(riffle_code_estimate(items, n)));
        if (!json_object_get(site->examples, config))
            json_object_set_new(site->examples, config, describe_example(items, n));
    }
    free(all_items);
}

json_t *orders_describe_set(riffle_order_set *set)
{
    riffle_measures measures = riffle_order_set_measure(set);
    return json_pack("{sI si si sI sI sf sf}", "orders", (json_int_t)set->count, "fewest_items",
                     (int)set->fewest_items, "most_items", (int)set->most_items, "distinct",
                     (json_int_t)measures.distinct_orders, "distinct_first",
                     (json_int_t)measures.distinct_first_items, "entropy_bits", measures.entropy_bits,
                     "displacement", measures.displacement);
}

static int compare_sites(const void *first, const void *second)
{
    const site_orders *a = first, *b = second;
    if (a->first->kind != b->first->kind)
        return a->first->kind < b->first->kind ? -1 : 1;
    return a->first_seen < b->first_seen ? -1 : 1;
}

void orders_summarise(sweep_store *store, json_t *orders, json_t *series, const run_list *runs)
{
    site_list sites = {0};
    for (size_t i = 0; i < runs->count; i++)
        add_run(store, &sites, runs, i);
    if (sites.count > 1)
        qsort(sites.items, sites.count, sizeof *sites.items, compare_sites);

    for (size_t i = 0; i < sites.count; i++) {
        site_orders *site = &sites.items[i];
        json_t *configs = json_array();
        for (riffle_config config = RIFFLE_CONFIG_BASELINE; config < RIFFLE_CONFIG_COUNT; config++) {
            if (config != RIFFLE_CONFIG_BASELINE && site->sets[config].count > 0) {
                json_t *entry = json_pack("{ss}", "name", riffle_config_name(config));
                json_object_update_new(entry, orders_describe_set(&site->sets[config]));
                json_array_append_new(configs, entry);
            }
            riffle_order_set_free(&site->sets[config]);
        }
        json_array_append_new(orders,
                              json_pack("{ss ss si sf so}", "kind", order_kind_name(site->first->kind), "site",
                                        site->first->site, "items", (int)site->first->n, "code_bits",
                                        riffle_code_bits(site->first->n), "configurations", configs));
        json_array_append_new(series, json_pack("{so so}", "codes", site->codes, "examples", site->examples));
    }
    free(sites.items);
}

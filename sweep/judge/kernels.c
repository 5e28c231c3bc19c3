#include "sweep/judge/kernels.h"

static json_t *find_block_orders(const json_t *orders, const char *kernel)
{
    const json_t *site;
    size_t i;
    json_array_foreach(orders, i, site)
        if (strcmp(json_string_value(json_object_get(site, "site")), kernel) == 0)
            return json_incref(json_object_get(site, "configurations"));
    return json_array();
}

json_t *kernels_summarise(const run_list *runs, const json_t *orders)
{
    static const char *const parts[] = RIFFLE_AMPLIFIED_NAMES;
    kernel_list all = {0};
    for (const run *run = runs->items; run < runs->items + runs->count; run++)
        for (size_t i = 0; i < run->kernels.count; i++)
            kernel_list_add(&all, run->kernels.items[i].name,
                            run->token.config == RIFFLE_CONFIG_SCHEDULE ? run->kernels.items[i].amplified : 0);
    json_t *kernels = json_array();
    for (const run_kernel *kernel = all.items; kernel < all.items + all.count; kernel++) {
        json_t *amplified = json_array();
        for (size_t bit = 0; bit < COUNT_OF(parts); bit++)
            if (kernel->amplified >> bit & 1)
                json_array_append_new(amplified, json_string(parts[bit]));
        json_array_append_new(kernels, json_pack("{ss so so}", "name", kernel->name, "amplified", amplified,
                                                 "block_orders", find_block_orders(orders, kernel->name)));
    }
    kernel_list_free(&all);
    return kernels;
}

#include "sweep/judge/accuracy.h"

#include "accumulators/mpfr/reference.h"
#include "common/command/failure.h"
#include "sweep/store/json_values.h"

#include <errno.h>
#include <sys/mman.h>

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
} mapping;

/* The references of one object, which most runs share: exact sums do not depend on the order. */
typedef struct {
    sweep_store *store;
    object_name name;
    mapping packed;
    LIST(riffle_reference) references;
} reference_cache;

typedef struct {
    double max_abs_error, max_ulp_error;
    uint32_t runs;
    bool is_out_of_bound;
} error_totals;

typedef struct {
    size_t index; /* counting through all the checks of this name */
    riffle_error error;
    const run *run;
} worst_value;

static mapping map_object(sweep_store *store, const object_name *name)
{
    mapping mapped = {0};
    FILE *file = object_open(store, name, &mapped.size);
    if (!store_check(store, NULL))
        fail("%s", store->failure.message);
    if (mapped.size > 0)
        mapped.bytes = mmap(NULL, mapped.size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (mapped.bytes == MAP_FAILED)
        fail("cannot read objects/%s: %s", name->text, strerror(errno));
    fclose(file);
    return mapped;
}

static void unmap(mapping mapped)
{
    if (mapped.size > 0)
        munmap((void *)mapped.bytes, mapped.size);
}

static const riffle_packed *block_at(const reference_cache *cache, uint64_t offset)
{
    const riffle_packed *block =
        offset < cache->packed.size ? (const riffle_packed *)(cache->packed.bytes + offset) : NULL;
    if (!block || !riffle_packed_fits(block, cache->packed.size - offset))
        fail("objects/%s is damaged: it does not hold whole sums", cache->name.text);
    return block;
}

static void empty_cache(reference_cache *cache)
{
    unmap(cache->packed);
    free(cache->references.items);
    cache->references.items = NULL;
    cache->references.count = 0;
}

static void load_references(reference_cache *cache, const run_output *sum, uint64_t values)
{
    if (strcmp(cache->name.text, sum->exact.text) != 0) {
        empty_cache(cache);
        cache->name = sum->exact;
        cache->packed = map_object(cache->store, &sum->exact);
    }
    if (cache->references.count < values)
        cache->references.count = 0;
    for (uint64_t offset = 0; cache->references.count < values;) {
        const riffle_packed *block = block_at(cache, offset);
        for (uint64_t slot = 0; slot < block->slots && cache->references.count < values; slot++)
            LIST_ADD(cache->references, riffle_reference_make(block, slot, sum->type == TYPE_F32));
        offset += riffle_packed_size(block);
    }
}

static const run_output *find_sum(const run *run, const run_output *like)
{
    return run->outcome == RUN_OK ? run_find_output(run, like) : NULL;
}

static void add_error(error_totals *totals, riffle_error error)
{
    totals->max_abs_error = fmax(totals->max_abs_error, fabs(error.error));
    totals->max_ulp_error = fmax(totals->max_ulp_error, error.ulps);
    totals->is_out_of_bound |= !error.within_bound;
}

/* A value outside its bound is a bug, and comes before any amount of rounding. */
static bool is_worse(riffle_error a, riffle_error b)
{
    return a.within_bound != b.within_bound ? b.within_bound : a.ulps > b.ulps;
}

static void judge_run(error_totals *totals, worst_value *worst, reference_cache *cache, const run *run,
                      const run_output *sum)
{
    mapping values = map_object(cache->store, &sum->values);
    size_t width = value_type_size(sum->type), count = values.size / width;
    load_references(cache, sum, count);
    for (size_t i = 0; i < count; i++) {
        double value = (double)value_read(values.bytes + i * width, sum->type);
        riffle_error error = riffle_reference_judge(&cache->references.items[i], value);
        add_error(totals, error);
        if (!worst->run || is_worse(error, worst->error))
            *worst = (worst_value){i, error, run};
    }
    totals->runs++;
    unmap(values);
}

/* Finds the check that holds value `*slot` of a name, and makes *slot relative to it. NULL past the last. */
static const riffle_packed *locate(uint64_t *slot, uint64_t *check, const reference_cache *cache)
{
    *check = 0;
    for (uint64_t offset = 0; offset < cache->packed.size; ++*check) {
        const riffle_packed *block = block_at(cache, offset);
        if (*slot < block->slots)
            return block;
        *slot -= block->slots;
        offset += riffle_packed_size(block);
    }
    return NULL;
}

static json_t *signed_ulps_of(reference_cache *cache, const run_output *sum, size_t index)
{
    if (!sum)
        return json_null();
    mapping values = map_object(cache->store, &sum->values);
    size_t width = value_type_size(sum->type);
    load_references(cache, sum, 0);
    uint64_t slot = index, check;
    const riffle_packed *block = locate(&slot, &check, cache);
    double ulps = NAN;
    if (block && index < values.size / width) {
        riffle_reference reference = riffle_reference_make(block, slot, sum->type == TYPE_F32);
        riffle_error error =
            riffle_reference_judge(&reference, (double)value_read(values.bytes + index * width, sum->type));
        ulps = copysign(error.ulps, error.error);
    }
    unmap(values);
    return isfinite(ulps) ? json_real(ulps) : json_null();
}

static json_t *describe_totals(const char *name, const error_totals *totals)
{
    return json_pack("{ss so so sb}", "name", name, "max_abs_error", json_magnitude(totals->max_abs_error),
                     "max_ulp_error", json_magnitude(totals->max_ulp_error), "within_bound",
                     !totals->is_out_of_bound);
}

static json_t *describe_worst(reference_cache *cache, const worst_value *worst, const run_output *like)
{
    const run_output *sum = find_sum(worst->run, like);
    load_references(cache, sum, 0);
    uint64_t slot = worst->index, check;
    const riffle_packed *block = need((void *)locate(&slot, &check, cache));
    riffle_reference reference = riffle_reference_make(block, slot, sum->type == TYPE_F32);
    char exact[RIFFLE_REFERENCE_TEXT_SIZE], token[RIFFLE_TOKEN_SIZE];
    riffle_reference_format(exact, block, slot);
    riffle_token_format(token, &worst->run->token);
    return json_pack("{sI sI sI sI ss sI so so so ss?}", "worst_index", (json_int_t)worst->index, "slots",
                     (json_int_t)block->slots, "worst_slot", (json_int_t)slot, "worst_check", (json_int_t)check,
                     "exact", exact, "terms", (json_int_t)reference.terms, "condition",
                     json_magnitude(reference.condition), "bound", json_magnitude(reference.bound), "ulp",
                     json_magnitude(reference.ulp), "worst",
                     worst->run->token.config == RIFFLE_CONFIG_REPEAT ? NULL : token);
}

static void summarise_sum(sweep_store *store, json_t *accumulators, json_t *series, const run_list *runs,
                          const run_output *like)
{
    reference_cache cache = {.store = store};
    error_totals by_config[RIFFLE_CONFIG_COUNT] = {0}, overall = {0};
    worst_value worst = {0};
    for (size_t i = 0; i < runs->count; i++) {
        const run *run = &runs->items[i];
        if (find_sum(run, like))
            judge_run(&by_config[run->token.config], &worst, &cache, run, find_sum(run, like));
    }
    if (!worst.run) {
        empty_cache(&cache);
        return;
    }

    json_t *configs = json_array(), *ulps = json_array();
    for (riffle_config config = RIFFLE_CONFIG_BASELINE; config < RIFFLE_CONFIG_COUNT; config++) {
        const error_totals *totals = &by_config[config];
        add_error(&overall,
                  (riffle_error){totals->max_abs_error, totals->max_ulp_error, !totals->is_out_of_bound});
        if (totals->runs > 0)
            json_array_append_new(configs, describe_totals(riffle_config_name(config), totals));
    }
    json_t *entry = describe_totals(like->name, &overall);
    json_object_set_new(entry, "type", json_string(value_type_name(like->type)));
    json_object_update_new(entry, describe_worst(&cache, &worst, like));
    json_object_set_new(entry, "configurations", configs);
    json_array_append_new(accumulators, entry);

    for (size_t i = 0; i < runs->count; i++)
        json_array_append_new(ulps, signed_ulps_of(&cache, find_sum(&runs->items[i], like), worst.index));
    json_array_append_new(series, ulps);
    empty_cache(&cache);
}

void accuracy_summarise(sweep_store *store, json_t *accumulators, json_t *series, const run_list *runs)
{
    json_t *done = json_object();
    for (size_t i = 0; i < runs->count; i++) {
        for (size_t k = 0; k < runs->items[i].outputs.count; k++) {
            const run_output *output = &runs->items[i].outputs.items[k];
            char *key = format_text("%s %s", value_type_name(output->type), output->name);
            if (output->kind == OUTPUT_SUM && !json_object_get(done, key)) {
                json_object_set_new(done, key, json_true());
                summarise_sum(store, accumulators, series, runs, output);
            }
            free(key);
        }
    }
    json_decref(done);
}

/* One place among the outputs at a time, where most runs have the same sum, so that the cache serves them all.
 */
bool *accuracy_find_outside_bounds(sweep_store *store, const run_list *runs)
{
    bool *is_outside = need(calloc(runs->count + 1, sizeof *is_outside));
    reference_cache cache = {.store = store};
    for (size_t place = 0, places = 1; place < places; place++) {
        for (size_t i = 0; i < runs->count; i++) {
            const run *each = &runs->items[i];
            places = each->outputs.count > places ? each->outputs.count : places;
            error_totals totals = {0};
            if (each->outcome == RUN_OK && place < each->outputs.count &&
                each->outputs.items[place].kind == OUTPUT_SUM)
                judge_run(&totals, &(worst_value){0}, &cache, each, &each->outputs.items[place]);
            is_outside[i] |= totals.is_out_of_bound;
        }
    }
    empty_cache(&cache);
    return is_outside;
}

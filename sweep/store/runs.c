#include "sweep/store/runs.h"

#include "entropy/gmp/code.h"
#include "sweep/model/options.h"
#include "sweep/store/forms.h"
#include "sweep/store/starts.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct kept_run {
    run run;
    uint64_t stamp; /* of its run.json */
    struct kept_run *replaced;
} kept_run;

static char *path_in_folder(const sweep_store *store, riffle_config config, uint32_t index, const char *name)
{
    return store_path(store, "runs/%s-%04" PRIu32 "/%s", riffle_config_name(config), index, name);
}

/* Changes when the file is replaced. 0 where there is none. */
static uint64_t stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return riffle_mix(riffle_mix(status.st_ino, status.st_mtim.tv_sec), status.st_mtim.tv_nsec) | 1;
}

/* The field that the rest of riffle could not work with, or NULL. */
static const char *find_impossible_field(const run *read, riffle_config config, uint32_t index)
{
    FOR_EACH(output, read->outputs)
        if ((output->kind == OUTPUT_SUM && !value_type_is_float(output->type)) ||
            (run_output_is_watched(output) && !output->member))
            return "outputs";
    FOR_EACH(order, read->orders)
        if (order->n < 1 || order->n > RIFFLE_LONGEST_ORDER)
            return "orders";
    if (read->token.config != config)
        return "token";
    return read->index != index ? "index" : NULL;
}

static const run *keep(sweep_store *store, riffle_config config, uint32_t index, const json_t *json,
                       const char *path)
{
    kept_run *kept = need(calloc(1, sizeof *kept));
    kept->stamp = stamp_of(path);
    bool is_read = form_read(store, &run_form, &kept->run, json, path);
    const char *field = is_read ? find_impossible_field(&kept->run, config, index) : NULL;
    if (field)
        store_fail(store, "%s is damaged: \"%s\" has an impossible value", path, field);
    for (size_t i = 0; is_read && i < kept->run.outputs.count; i++)
        run_output_make_label(&kept->run.outputs.items[i]);
    /* Format 1 had one other clock, and knew it by the run's index. */
    if (store->format == 1 && config == RIFFLE_CONFIG_BASELINE && index == BASELINE_FAST_CLOCK)
        kept->run.clock.step = RIFFLE_CLOCK_FAST_STEP;

    pthread_mutex_lock(&store->lock);
    while (store->runs[config].count <= index)
        LIST_ADD(store->runs[config], NULL);
    kept->replaced = store->runs[config].items[index];
    store->runs[config].items[index] = kept;
    pthread_mutex_unlock(&store->lock);
    return &kept->run;
}

static const kept_run *find_kept(sweep_store *store, riffle_config config, uint32_t index)
{
    pthread_mutex_lock(&store->lock);
    const kept_run *kept = index < store->runs[config].count ? store->runs[config].items[index] : NULL;
    pthread_mutex_unlock(&store->lock);
    return kept;
}

const run *store_find_run(sweep_store *store, riffle_config config, uint32_t index)
{
    const kept_run *kept = find_kept(store, config, index);
    return kept ? &kept->run : NULL;
}

static void load_if_new(sweep_store *store, riffle_config config, uint32_t index)
{
    char *path = path_in_folder(store, config, index, "run.json");
    const kept_run *kept = find_kept(store, config, index);
    json_t *json = kept && kept->stamp == stamp_of(path) ? NULL : store_read_json(store, path);
    if (json)
        keep(store, config, index, json, path);
    json_decref(json);
    free(path);
}

bool store_load_runs(sweep_store *store)
{
    char *path = store_path(store, "runs");
    DIR *listing = opendir(path);
    if (!listing)
        store_fail(store, "cannot read %s: %s", path, strerror(errno));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *dash = strchr(entry->d_name, '-');
        uint64_t index = dash ? strtoull(dash + 1, NULL, 10) : MOST_RUNS;
        for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT && index < MOST_RUNS; config++)
            if (starts_with(entry->d_name, riffle_config_name(config)))
                load_if_new(store, config, (uint32_t)index);
    }
    if (listing)
        closedir(listing);
    free(path);
    return store_check(store, NULL);
}

static size_t count_order_items(const run *of)
{
    size_t count = 0;
    FOR_EACH(order, of->orders)
        count += order->n;
    return count;
}

/* Only a convenience for people, so a file system without links goes without. */
static void link_object(const sweep_store *store, const run *of, const char *name, const object_name *object)
{
    char *path = path_in_folder(store, of->token.config, of->index, name),
         *target = format_text("../../objects/%s", object->text);
    unlink(path);
    if (symlink(target, path) != 0)
        errno = 0;
    free(path);
    free(target);
}

const run *store_add_run(sweep_store *store, const run *ended)
{
    riffle_config config = ended->token.config;
    char *orders = path_in_folder(store, config, ended->index, "orders.bin"),
         *path = path_in_folder(store, config, ended->index, "run.json");
    store_make_directory(store, path_in_folder(store, config, ended->index, ""));
    if (ended->order_items)
        store_write(store, orders, ended->order_items, count_order_items(ended) * sizeof(uint32_t));
    if (ended->outputs.count > 0 && ended->outputs.items[0].kind == OUTPUT_STDOUT)
        link_object(store, ended, "stdout", &ended->outputs.items[0].values);
    if (ended->errors.text[0])
        link_object(store, ended, "stderr", &ended->errors);
    store_save_starts(store);
    /* Last: a folder without it is a run that never ended. The copy in memory is made from the same JSON, so a
     * sweep and a later report judge the same thing. */
    json_t *json = form_write(&run_form, ended, store->format);
    store_save_json(store, json_incref(json), copy_text(path));
    const run *kept = keep(store, config, ended->index, json, path);
    json_decref(json);
    free(orders);
    free(path);
    return kept;
}

run_list store_list_runs(sweep_store *store)
{
    run_list runs = {0};
    pthread_mutex_lock(&store->lock);
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++)
        FOR_EACH(kept, store->runs[config])
            if (*kept)
                LIST_ADD(runs, &(*kept)->run);
    pthread_mutex_unlock(&store->lock);
    return runs;
}

uint32_t *store_load_orders(sweep_store *store, const run *stored)
{
    size_t count = count_order_items(stored);
    uint32_t *items = need(calloc(count + 1, sizeof *items)), fault;
    if (count == 0)
        return items;
    char *path = path_in_folder(store, stored->token.config, stored->index, "orders.bin");
    FILE *file = fopen(path, "rbe");
    if (!file)
        store_fail(store, "cannot read %s: %s", path, strerror(errno));
    bool is_whole = file && fread(items, sizeof *items, count, file) == count;
    for (size_t i = 0, start = 0; is_whole && i < stored->orders.count; start += stored->orders.items[i++].n)
        is_whole = riffle_code_check(&fault, items + start, stored->orders.items[i].n);
    if (!is_whole) {
        store_fail(store, "%s is damaged: it does not hold the orders that run.json lists", path);
        free(items);
    }
    if (file)
        fclose(file);
    free(path);
    return is_whole ? items : NULL;
}

/* A set: each object that the runs name is a key. */
static json_t *list_objects(sweep_store *store, bool has_errors)
{
    run_list runs = store_list_runs(store);
    json_t *names = need(json_object());
    FOR_EACH_RUN(each, runs) {
        json_object_set_new(names, has_errors ? each->errors.text : "", json_true());
        FOR_EACH(output, each->outputs) {
            json_object_set_new(names, output->values.text, json_true());
            json_object_set_new(names, output->exact.text, json_true());
        }
    }
    json_object_del(names, "");
    free(runs.items);
    return names;
}

bool store_verify_objects(sweep_store *store)
{
    json_t *names = list_objects(store, false), *unused;
    const char *text;
    json_object_foreach(names, text, unused) {
        object_name name;
        object_name_parse(&name, text);
        FILE *file = object_open(store, &name, NULL);
        if (strcmp(object_name_of(file).text, text) != 0)
            store_fail(store, "%s/objects/%s is damaged: its contents no longer match its name", store->root,
                       text);
        fclose(file);
    }
    json_decref(names);
    return store_check(store, NULL);
}

void store_drop_unused_objects(sweep_store *store)
{
    json_t *used = list_objects(store, true);
    char *path = store_path(store, "objects");
    DIR *listing = store_check(store, NULL) ? opendir(path) : NULL;
    object_name name;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (object_name_parse(&name, entry->d_name) && !json_object_get(used, name.text))
            unlinkat(dirfd(listing), name.text, 0);
    if (listing)
        closedir(listing);
    free(path);
    json_decref(used);
}

void store_forget_runs(sweep_store *store)
{
    for (riffle_config config = 0; config < RIFFLE_CONFIG_COUNT; config++) {
        FOR_EACH(newest, store->runs[config]) {
            for (kept_run *kept = *newest, *older; kept; kept = older) {
                older = kept->replaced;
                run_free(&kept->run);
                free(kept);
            }
        }
        free(store->runs[config].items);
    }
}

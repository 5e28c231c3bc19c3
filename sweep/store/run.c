#include "sweep/store/run.h"

#include "common/command/failure.h"
#include "entropy/gmp/code.h"
#include "sweep/store/json_values.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const outcome_names[RUN_OUTCOMES] = {"ok", "failed", "killed", "timed-out", "untested"};
static const char *const output_names[OUTPUT_KINDS] = {"stdout", "file", "result", "sum", "stderr"};
static const char *const order_names[RIFFLE_ORDER_KINDS] = {"blocks", "threads", "warps", "chunks", "loop"};

/* One for each bit of riffle_saw. */
static const char *const saw_names[] = {
    "runtime",    "cuda",       "region",       "free-team",        "fixed-team", "team-query",
    "loop",       "launch",     "free-shape",   "movable-indices",  "overlap",    "clock",
    "race-hooks", "mpi-choice", "several-gpus", "unchecked-macros", "shared-name"};

const char *order_kind_name(riffle_order_kind kind)
{
    return order_names[kind];
}

bool run_has_failed(const run *run)
{
    return run->outcome != RUN_OK && run->outcome != RUN_UNTESTED;
}

bool run_has_process(const run *run, uint64_t id)
{
    FOR_EACH(each, run->processes)
        if (*each == id)
            return true;
    return false;
}

int run_output_compare(const void *first, const void *second)
{
    const run_output *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    int32_t by_name = strcmp(a->name, b->name);
    return by_name ? by_name : (a->type > b->type) - (a->type < b->type);
}

const run_output *run_find_output(const run *run, const run_output *like)
{
    if (run->outputs.count == 0)
        return NULL;
    return bsearch(like, run->outputs.items, run->outputs.count, sizeof *like, run_output_compare);
}

bool run_outputs_are_same(const run_output *a, const run_output *b)
{
    return strcmp(a->values.text, b->values.text) == 0;
}

void kernel_list_add(kernel_list *list, const char *name, uint32_t amplified)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, name) == 0) {
            list->items[i].amplified |= amplified;
            return;
        }
    }
    LIST_ADD(*list, (run_kernel){format_text("%s", name), amplified});
}

void kernel_list_free(kernel_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
}

void run_free(run *run)
{
    for (size_t i = 0; i < run->outputs.count; i++)
        free(run->outputs.items[i].name);
    for (size_t i = 0; i < run->orders.count; i++)
        free(run->orders.items[i].site);
    for (size_t i = 0; i < run->sites.count; i++)
        free(run->sites.items[i].name);
    free(run->sites.items);
    free(run->watched.items);
    free(run->memory_digests.items);
    free(run->exact_atomics);
    json_decref(run->races);
    free(run->outputs.items);
    free(run->orders.items);
    free(run->order_items);
    free(run->message);
    free(run->processes.items);
    kernel_list_free(&run->kernels);
    string_list_free(&run->notes);
    string_list_free(&run->gaps);
    string_list_free(&run->binaries);
    string_list_free(&run->scratch_files);
    memset(run, 0, sizeof *run);
}

static char *path_in_folder(const run *run, const char *name)
{
    return store_path("runs/%s-%04" PRIu32 "/%s", riffle_config_name(run->token.config), run->index, name);
}

static size_t count_order_items(const run *run)
{
    size_t count = 0;
    for (size_t i = 0; i < run->orders.count; i++)
        count += run->orders.items[i].n;
    return count;
}

static const char *unless_empty(const object_name *name)
{
    return name->text[0] ? name->text : NULL;
}

static json_t *describe(const run *run)
{
    json_t *saw = json_array(), *outputs = json_array(), *orders = json_array(), *processes = json_array();
    for (size_t bit = 0; bit < COUNT_OF(saw_names); bit++)
        if (run->saw >> bit & 1)
            json_array_append_new(saw, json_string(saw_names[bit]));
    for (size_t i = 0; i < run->outputs.count; i++) {
        const run_output *output = &run->outputs.items[i];
        json_array_append_new(outputs,
                              json_pack("{ss ss ss ss ss*}", "kind", output_names[output->kind], "name",
                                        output->name, "type", value_type_name(output->type), "values",
                                        output->values.text, "exact", unless_empty(&output->exact)));
    }
    for (size_t i = 0; i < run->orders.count; i++) {
        const run_order *order = &run->orders.items[i];
        json_array_append_new(orders, json_pack("{ss ss si}", "kind", order_names[order->kind], "site",
                                                order->site, "n", (int)order->n));
    }
    for (size_t i = 0; i < run->processes.count; i++)
        json_array_append_new(processes, json_integer(run->processes.items[i]));

    json_t *kernels = json_array();
    for (size_t i = 0; i < run->kernels.count; i++)
        json_array_append_new(kernels, json_pack("{ss si}", "name", run->kernels.items[i].name, "amplified",
                                                 (int)run->kernels.items[i].amplified));

    char token[RIFFLE_TOKEN_SIZE];
    riffle_token_format(token, &run->token);
    const process_cost *cost = &run->cost;
    json_t *process = cost->seconds > 0
                          ? json_pack("{sf sf sI sI si si}", "seconds", cost->seconds, "cpu_seconds",
                                      cost->cpu_seconds, "peak_memory", (json_int_t)cost->peak_memory,
                                      "record_size", (json_int_t)cost->record_size, "passes", (int)cost->passes,
                                      "saw_outside", (int)cost->saw_outside)
                          : NULL;
    json_t *clock =
        run->token.config == RIFFLE_CONFIG_BASELINE
            ? json_pack("{sI sI}", "step", (json_int_t)run->clock.step, "nudge", (json_int_t)run->clock.nudge)
            : NULL;
    return need(json_pack(
        "{ss so* si si ss ss* sf sb sb si so so so so so so so so sI sI so* ss* sO*}", "token", token,
        "process", process, "ranks", (int)run->ranks, "index", (int)run->index, "outcome",
        outcome_names[run->outcome], "message", run->message, "seconds", run->seconds, "trial", run->is_trial,
        "follows_trials", run->follows_trials, "team", (int)run->team, "saw", saw, "outputs", outputs, "orders",
        orders, "notes", json_strings(&run->notes), "gaps", json_strings(&run->gaps), "scratch",
        json_strings(&run->scratch_files), "kernels", kernels, "processes", processes, "readings",
        (json_int_t)run->readings, "reading_count", (json_int_t)run->reading_count, "clock", clock, "stderr",
        unless_empty(&run->errors), "races", run->races));
}

/* Only a convenience for people, so a file system without links goes without. */
static void link_object(const run *run, const char *name, const object_name *object)
{
    char *path = path_in_folder(run, name), *target = format_text("../../objects/%s", object->text);
    unlink(path);
    if (symlink(target, path) != 0)
        errno = 0;
    free(path);
    free(target);
}

void run_store(const run *run)
{
    char *folder = path_in_folder(run, ""), *orders = path_in_folder(run, "orders.bin");
    char *description = path_in_folder(run, "run.json");
    if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
        fail("cannot write %s: %s", folder, strerror(errno));
    if (run->order_items)
        store_write(orders, run->order_items, count_order_items(run) * sizeof(uint32_t));
    if (run->outputs.count > 0 && run->outputs.items[0].kind == OUTPUT_STDOUT)
        link_object(run, "stdout", &run->outputs.items[0].values);
    if (run->errors.text[0])
        link_object(run, "stderr", &run->errors);
    /* Last: a folder without it is a run that never ended. */
    json_t *described = describe(run);
    store_write_json(description, described);
    json_decref(described);
    free(folder);
    free(orders);
    free(description);
}

static size_t find_name(const char *const *names, size_t count, const char *name)
{
    size_t index = 0;
    while (index < count && strcmp(names[index], name) != 0)
        index++;
    return index;
}

static bool read_output(run *run, json_t *entry)
{
    const char *kind, *name, *type, *values, *exact = "";
    run_output output = {0};
    if (json_unpack(entry, "{ss ss ss ss s?s}", "kind", &kind, "name", &name, "type", &type, "values", &values,
                    "exact", &exact) != 0)
        return false;
    output.kind = (output_kind)find_name(output_names, OUTPUT_KINDS, kind);
    if (output.kind == OUTPUT_KINDS || !value_type_parse(&output.type, type) ||
        !object_name_parse(&output.values, values) ||
        (output.kind == OUTPUT_SUM &&
         !(object_name_parse(&output.exact, exact) && value_type_is_float(output.type))))
        return false;
    output.name = format_text("%s", name);
    LIST_ADD(run->outputs, output);
    return true;
}

static bool read_order(run *run, json_t *entry)
{
    const char *kind, *site;
    json_int_t n;
    if (json_unpack(entry, "{ss ss sI}", "kind", &kind, "site", &site, "n", &n) != 0)
        return false;
    riffle_order_kind known = (riffle_order_kind)find_name(order_names, RIFFLE_ORDER_KINDS, kind);
    if (known == RIFFLE_ORDER_KINDS || n < 1 || n > RIFFLE_LONGEST_ORDER)
        return false;
    LIST_ADD(run->orders, (run_order){known, format_text("%s", site), (uint32_t)n});
    return true;
}

static bool read_note(run *run, json_t *entry)
{
    if (json_is_string(entry))
        string_list_add_copy(&run->notes, json_string_value(entry));
    return json_is_string(entry);
}

static bool read_gap(run *run, json_t *entry)
{
    if (json_is_string(entry))
        string_list_add_copy(&run->gaps, json_string_value(entry));
    return json_is_string(entry);
}

static bool read_scratch_file(run *run, json_t *entry)
{
    if (json_is_string(entry))
        string_list_add_copy(&run->scratch_files, json_string_value(entry));
    return json_is_string(entry);
}

static bool read_kernel(run *run, json_t *entry)
{
    const char *name;
    int amplified;
    if (json_unpack(entry, "{ss si}", "name", &name, "amplified", &amplified) != 0)
        return false;
    kernel_list_add(&run->kernels, name, (uint32_t)amplified);
    return true;
}

static bool read_process(run *run, json_t *entry)
{
    LIST_ADD(run->processes, (uint32_t)json_integer_value(entry));
    return json_is_integer(entry);
}

static bool read_saw(run *run, json_t *entry)
{
    if (json_is_string(entry))
        run->saw |= 1U << find_name(saw_names, COUNT_OF(saw_names), json_string_value(entry));
    return json_is_string(entry);
}

static bool read_each(run *into, json_t *stored, const char *key, bool (*read)(run *, json_t *))
{
    json_t *entries = json_object_get(stored, key);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!read(into, json_array_get(entries, i)))
            return false;
    return json_is_array(entries);
}

static process_cost read_cost(const json_t *stored)
{
    return (process_cost){json_number_value(json_object_get(stored, "seconds")),
                          json_number_value(json_object_get(stored, "cpu_seconds")),
                          (uint64_t)json_integer_value(json_object_get(stored, "peak_memory")),
                          (uint64_t)json_integer_value(json_object_get(stored, "record_size")),
                          (uint32_t)json_integer_value(json_object_get(stored, "passes")),
                          (uint32_t)json_integer_value(json_object_get(stored, "saw_outside"))};
}

/* Format 1 had one other clock, and knew it by the run's index. */
static riffle_clock_setting read_clock(const json_t *stored, const run *of)
{
    if (!stored && of->token.config == RIFFLE_CONFIG_BASELINE && of->index == BASELINE_FAST_CLOCK)
        return (riffle_clock_setting){.step = RIFFLE_CLOCK_FAST_STEP};
    return (riffle_clock_setting){json_integer_value(json_object_get(stored, "step")),
                                  json_integer_value(json_object_get(stored, "nudge"))};
}

static run load(const char *path)
{
    run loaded = {0};
    json_t *stored = store_read_json(path);
    json_error_t error;
    const char *token, *outcome, *message = "";
    int index, team, is_trial;
    if (json_unpack_ex(stored, &error, 0, "{ss si ss s?s sF sb si}", "token", &token, "index", &index,
                       "outcome", &outcome, "message", &message, "seconds", &loaded.seconds, "trial", &is_trial,
                       "team", &team) != 0)
        fail("%s is damaged: %s", path, error.text);
    loaded.index = (uint32_t)index;
    loaded.team = (uint32_t)team;
    loaded.is_trial = is_trial;
    loaded.follows_trials = json_is_true(json_object_get(stored, "follows_trials"));
    loaded.ranks = (uint32_t)json_integer_value(json_object_get(stored, "ranks"));
    loaded.cost = read_cost(json_object_get(stored, "process"));
    loaded.readings = (uint32_t)json_integer_value(json_object_get(stored, "readings"));
    loaded.message = format_text("%s", message);
    loaded.outcome = (run_outcome)find_name(outcome_names, RUN_OUTCOMES, outcome);
    if (riffle_token_parse(&loaded.token, token, strlen(token)) || loaded.outcome == RUN_OUTCOMES ||
        !read_each(&loaded, stored, "outputs", read_output) ||
        !read_each(&loaded, stored, "orders", read_order) || !read_each(&loaded, stored, "notes", read_note) ||
        !read_each(&loaded, stored, "saw", read_saw) ||
        (json_object_get(stored, "gaps") && !read_each(&loaded, stored, "gaps", read_gap)) ||
        (json_object_get(stored, "scratch") && !read_each(&loaded, stored, "scratch", read_scratch_file)) ||
        (json_object_get(stored, "kernels") && !read_each(&loaded, stored, "kernels", read_kernel)) ||
        (json_object_get(stored, "processes") && !read_each(&loaded, stored, "processes", read_process)))
        fail("%s is damaged: a field has an impossible value", path);
    loaded.reading_count = (uint64_t)json_integer_value(json_object_get(stored, "reading_count"));
    loaded.clock = read_clock(json_object_get(stored, "clock"), &loaded);
    loaded.races = json_incref(json_object_get(stored, "races"));
    const char *errors = json_string_value(json_object_get(stored, "stderr"));
    if (errors && !object_name_parse(&loaded.errors, errors))
        fail("%s is damaged: \"stderr\" names no object", path);
    json_decref(stored);
    return loaded;
}

run run_load(riffle_config config, uint32_t index)
{
    char *path = path_in_folder(&(run){.token.config = config, .index = index}, "run.json");
    run loaded = load(path);
    free(path);
    return loaded;
}

static int compare_runs(const void *first, const void *second)
{
    const run *a = first, *b = second;
    if (a->token.config != b->token.config)
        return a->token.config < b->token.config ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

run_list run_load_all(void)
{
    run_list runs = {0};
    char *folders = store_path("runs");
    DIR *listing = opendir(folders);
    if (!listing)
        fail("cannot read %s: %s", folders, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = format_text("%s/%s/run.json", folders, entry->d_name);
        if (entry->d_name[0] != '.' && access(path, F_OK) == 0)
            LIST_ADD(runs, load(path));
        free(path);
    }
    closedir(listing);
    free(folders);
    if (runs.count > 1)
        qsort(runs.items, runs.count, sizeof *runs.items, compare_runs);
    return runs;
}

void run_list_free(run_list *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        run_free(&runs->items[i]);
    free(runs->items);
}

bool run_is_stored(riffle_config config, uint32_t index)
{
    char *path = path_in_folder(&(run){.token.config = config, .index = index}, "run.json");
    bool is_stored = access(path, F_OK) == 0;
    free(path);
    return is_stored;
}

size_t run_count_stored(void)
{
    run_list runs = run_load_all();
    run_list_free(&runs);
    return runs.count;
}

void run_drop_unused_objects(void)
{
    run_list runs = run_load_all();
    json_t *used = json_object();
    for (const run *each = runs.items; each < runs.items + runs.count; each++) {
        json_object_set_new(used, each->errors.text, json_true());
        for (size_t i = 0; i < each->outputs.count; i++) {
            json_object_set_new(used, each->outputs.items[i].values.text, json_true());
            json_object_set_new(used, each->outputs.items[i].exact.text, json_true());
        }
    }
    object_drop_all_but(used);
    json_decref(used);
    run_list_free(&runs);
}

uint32_t *run_load_orders(const run *run)
{
    size_t count = count_order_items(run);
    if (count == 0)
        return NULL;
    char *path = path_in_folder(run, "orders.bin");
    uint32_t *items = need(calloc(count, sizeof *items)), fault;
    FILE *file = fopen(path, "rbe");
    if (!file)
        fail("cannot read %s: %s", path, strerror(errno));
    bool is_whole = fread(items, sizeof *items, count, file) == count;
    for (size_t i = 0, start = 0; is_whole && i < run->orders.count; start += run->orders.items[i++].n)
        is_whole = riffle_code_check(&fault, items + start, run->orders.items[i].n) == RIFFLE_CODE_OK;
    if (!is_whole)
        fail("%s is damaged: it does not hold the orders that run.json lists", path);
    fclose(file);
    free(path);
    return items;
}

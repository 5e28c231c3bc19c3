#include "sweep/store/resume.h"

#include "sweep/store/forms.h"
#include "sweep/store/runs.h"
#include "sweep/store/tolerance_file.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A larger file is known by its size and time. */
enum { LARGEST_DIGESTED = 64 << 20 };

/* NULL for anything but a readable file. */
static char *fingerprint(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || starts_with(path, "/sys/"))
        return NULL;
    if (status.st_size > LARGEST_DIGESTED)
        return format_text("%" PRId64 " bytes at %" PRId64, (int64_t)status.st_size, (int64_t)status.st_mtime);
    FILE *file = status.st_size > 0 ? fopen(path, "rbe") : NULL;
    object_name name = file ? object_name_of(file) : (object_name){"empty"};
    if (file)
        fclose(file);
    return copy_text(name.text);
}

/* JSON holds only UTF-8. */
static char *hex_of(const char *text)
{
    char *hex = need(calloc(2 * strlen(text) + 1, 1));
    for (size_t i = 0; text[i]; i++)
        sprintf(hex + 2 * i, "%02x", (uint8_t)text[i]);
    return hex;
}

static void add_file(json_t *origin, const char *path)
{
    char *key = hex_of(path), *print = fingerprint(path);
    if (print)
        json_object_set_new(json_object_get(origin, "files"), key, json_string(print));
    free(print);
    free(key);
}

static char *text_of(const char *hex)
{
    size_t length = strlen(hex) / 2;
    char *text = need(calloc(length + 1, 1));
    for (size_t i = 0; i < length; i++)
        text[i] = (char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return text;
}

/* With the files that the command names, and standard input where that is one. */
static json_t *make_origin(const sweep_options *options, const sweep_description *description)
{
    /* These change no run, but at most how many are made and how they are judged. */
    static const char *const free_keys[] = {"started",     "processor",     "budget",       "allow_gaps",
                                            "allow_races", "self_checking", "riffle_sweep", "keeps_tolerances"};
    json_t *fixed = form_write(&description_form, description, STORE_FORMAT), *types = json_array();
    for (size_t i = 0; i < COUNT_OF(free_keys); i++)
        json_object_del(fixed, free_keys[i]);
    if (description->multiprocessors.count == 0)
        json_object_set_new(fixed, "multiprocessors", json_null());
    json_object_set_new(fixed, "planned", description->is_planned ? json_true() : json_null());
    if (description->watch.count == 0)
        json_object_set_new(fixed, "watch", json_null());
    json_object_set_new(fixed, "suite", options->is_suite ? json_true() : json_null());
    FOR_EACH(output, options->outputs)
        json_array_append_new(types, json_string(value_type_name(output->type)));
    /* What the file holds counts, and not its name. */
    char *stated = description->tolerances_file ? tolerance_file_text(&description->stated, NULL) : NULL;
    json_object_set_new(fixed, "tolerances", stated ? json_string(stated) : json_null());
    free(stated);
    char *input = fingerprint("/proc/self/fd/0");
    json_object_update_new(fixed, json_pack("{so sf ss?}", "output types", types, "timeout", options->timeout,
                                            "standard input", input));
    free(input);
    json_t *origin = need(json_pack("{so s{}}", "options", fixed, "files"));
    for (char **word = options->command; *word; word++)
        add_file(origin, *word);
    return origin;
}

/* NULL where there is none. */
static json_t *load_origin(sweep_store *store)
{
    char *path = store_path(store, "origin.json");
    json_t *origin = store_read_json(store, path);
    json_error_t error;
    if (origin && json_unpack_ex(origin, &error, JSON_VALIDATE_ONLY, "{s{} s{}}", "options", "files") != 0)
        store_fail(store, "%s is damaged: %s", path, error.text);
    free(path);
    return origin;
}

void store_note_origin(sweep_store *store, const run *ended)
{
    json_t *origin = load_origin(store), *print;
    if (!origin)
        return;
    FOR_EACH(path, ended->binaries)
        add_file(origin, *path);
    const char *key;
    void *next;
    json_object_foreach_safe(json_object_get(origin, "files"), next, key, print)
    {
        char *path = text_of(key);
        bool is_written = false;
        FOR_EACH(output, ended->outputs)
            is_written |= output->kind == OUTPUT_FILE && strcmp(output->name, path) == 0;
        if (is_written)
            json_object_del(json_object_get(origin, "files"), key);
        free(path);
    }
    store_save_json(store, origin, store_path(store, "origin.json"));
}

static json_t *hex_string(const char *text)
{
    SCOPED char *hex = hex_of(text);
    return json_string(hex);
}

void store_note_arguments(sweep_store *store, char *const *arguments)
{
    json_t *origin = load_origin(store);
    if (!origin)
        return;
    SCOPED char *folder = getcwd(NULL, 0);
    json_t *words = json_array();
    for (char *const *word = arguments + 1; *word; word++)
        json_array_append_new(words, hex_string(*word));
    json_object_set_new(origin, "arguments", words);
    json_object_set_new(origin, "folder", hex_string(folder ?: ""));
    store_save_json(store, origin, store_path(store, "origin.json"));
}

string_list store_read_arguments(char **folder, const char *directory)
{
    SCOPED char *path = format_text("%s/origin.json", directory);
    json_t *origin = json_load_file(path, 0, NULL), *words = json_object_get(origin, "arguments");
    string_list arguments = {0};
    for (size_t i = 0; i < json_array_size(words); i++)
        LIST_ADD(arguments, text_of(json_string_value(json_array_get(words, i)) ?: ""));
    *folder = text_of(json_string_value(json_object_get(origin, "folder")) ?: "");
    json_decref(origin);
    return arguments;
}

/* NULL, or what has changed since `stored`. */
static char *find_change(const json_t *stored, const json_t *now)
{
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(now, "options"), key, value) {
        const json_t *before = json_object_get(json_object_get(stored, "options"), key);
        if (json_equal(value, before ? before : json_null()))
            continue;
        if (strcmp(key, "suite") == 0)
            return copy_text("only one of the two is a suite");
        return format_text("its %s differed", strcmp(key, "version") == 0   ? "version of riffle"
                                              : strcmp(key, "planned") == 0 ? "command, --runs or --config"
                                                                            : key);
    }
    json_object_foreach(json_object_get(stored, "files"), key, value) {
        char *path = text_of(key), *print = fingerprint(path), *shown = printable(path, strlen(path));
        bool is_same = print && is_same_text(print, json_string_value(value));
        char *change = is_same ? NULL : format_text("'%s' has changed", shown);
        free(path);
        free(print);
        free(shown);
        if (change)
            return change;
    }
    return NULL;
}

/* Why the open sweep cannot go on from that origin, or NULL. */
static char *find_obstacle(sweep_store *store, const json_t *origin)
{
    json_t *stored = load_origin(store);
    char *obstacle = stored ? find_change(stored, origin) : copy_text("it has no origin.json");
    json_decref(stored);
    /* Its runs have recorded too little to be judged beside new ones. */
    if (!obstacle && store->format < STORE_FORMAT)
        return copy_text("an earlier release of riffle made it");
    return obstacle;
}

bool store_refuse_to_resume(sweep_store *store, const sweep_options *options, const char *reason)
{
    return store_fail(store, "cannot resume the sweep in '%s': %s. %s, a new one replaces it",
                      store->shown_name, reason,
                      options->is_from_store ? "With `riffle blame -- PROGRAM`" : "Without --resume");
}

/* The sweep that was being made comes before the one that was committed. */
static bool turn_to_same_sweep(sweep_store *store, const sweep_options *options, const json_t *origin)
{
    char *obstacle = NULL;
    for (uint32_t is_uncommitted = 2; is_uncommitted-- > 0;) {
        if (!store_turn_to(store, is_uncommitted))
            continue;
        free(obstacle);
        obstacle = find_obstacle(store, origin);
        if (!obstacle)
            return true;
    }
    if (obstacle)
        store_refuse_to_resume(store, options, obstacle);
    free(obstacle);
    return false;
}

/* A resumed sweep keeps saying when and where it began. */
static void keep_beginning(sweep_store *store, sweep_description *description)
{
    sweep_description earlier = {0};
    store_load_description(store, &earlier);
    free(description->started);
    free(description->processor);
    description->started = copy_text(earlier.started);
    description->processor = copy_text(earlier.processor);
    description_free(&earlier);
}

static void refuse_other_bytes(sweep_store *store, const string_list *patterns, const char *option)
{
    json_t *written = form_write(&texts_form, patterns, STORE_FORMAT);
    if (json_array_size(written) != patterns->count)
        store_fail(store, "%s takes UTF-8 text; match other bytes with '.'", option);
    json_decref(written);
}

static void read_tolerances(sweep_store *store, sweep_description *description, const char *path)
{
    problem found = {0};
    if (!tolerance_file_read(&description->stated, path, &found))
        store_fail(store, "%s", found.message);
}

static bool is_own_file(const sweep_store *store, const char *name, const char *path)
{
    char *given = realpath(path, NULL), *own = store_top_path(store, "%s", name);
    bool is_same = is_same_text(given, own);
    free(given);
    free(own);
    return is_same;
}

bool store_start_sweep(sweep_store *store, const sweep_options *options, sweep_description *description)
{
    *description = description_make(options);
    description->format = STORE_FORMAT;
    if (options->tolerances_file) {
        read_tolerances(store, description, options->tolerances_file);
        store->keeps_tolerances = description->keeps_tolerances =
            is_own_file(store, STORE_PROPOSAL, options->tolerances_file);
    }
    store->keeps_accepted = options->accept_file && is_own_file(store, STORE_ACCEPTED, options->accept_file);
    refuse_other_bytes(store, &options->ignore, "--ignore");
    refuse_other_bytes(store, &options->match, "--match");
    json_t *origin = make_origin(options, description);
    bool is_resumed =
        options->resumes && store_check(store, NULL) && turn_to_same_sweep(store, options, origin);
    if (is_resumed) {
        keep_beginning(store, description);
        store_load_runs(store);
    } else if (store_check(store, NULL)) {
        store_begin(store);
        store_save_json(store, json_incref(origin), store_path(store, "origin.json"));
        store_save_description(store, description);
    }
    json_decref(origin);
    return is_resumed;
}

bool store_save_description(sweep_store *store, const sweep_description *description)
{
    if (description->tolerances_file)
        store_save_tolerances(store, &description->stated, NULL, STORE_GIVEN_TOLERANCES);
    return form_save(store, &description_form, description, store_path(store, "sweep.json"));
}

bool store_load_description(sweep_store *store, sweep_description *description)
{
    *description = (sweep_description){.absolute_tolerance = -1};
    if (!form_load(store, &description_form, description, store_path(store, "sweep.json")))
        return store_fail(store, "'%s' holds no sweep", store->shown_name);
    char *path = store_path(store, STORE_GIVEN_TOLERANCES);
    if (description->tolerances_file)
        read_tolerances(store, description, path);
    free(path);
    return store_check(store, NULL);
}

static const json_field probe_fields[] = {{.key = "longest_batch", .form = &u32_form}};
static const json_field job_fields[] = {{.key = "job", .form = &text_form}};

void store_save_probe(sweep_store *store, uint32_t longest_batch)
{
    form_save(store, RECORD_OF(uint32_t, probe_fields), &longest_batch, store_path(store, "probe.json"));
}

uint32_t store_load_probe(sweep_store *store)
{
    uint32_t longest_batch = 0;
    form_load(store, RECORD_OF(uint32_t, probe_fields), &longest_batch, store_path(store, "probe.json"));
    return longest_batch;
}

void store_save_job(sweep_store *store, const char *id)
{
    char *path = store_top_path(store, "slurm.json");
    if (id)
        form_save(store, RECORD_OF(char *, job_fields), &id, copy_text(path));
    else
        unlink(path);
    free(path);
}

char *store_load_job(sweep_store *store)
{
    char *id = NULL;
    form_load(store, RECORD_OF(char *, job_fields), &id, store_top_path(store, "slurm.json"));
    return id;
}

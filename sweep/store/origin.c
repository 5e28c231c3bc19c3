#include "sweep/store/origin.h"

#include "sweep/store/description.h"
#include "sweep/store/json_values.h"

#include <inttypes.h>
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
    return format_text("%s", name.text);
}

/* A key has the path's bytes in hex, since JSON holds only UTF-8. */
static void add_file(json_t *origin, const char *path)
{
    char *key = need(calloc(2 * strlen(path) + 1, 1)), *print = fingerprint(path);
    for (size_t i = 0; path[i]; i++)
        sprintf(key + 2 * i, "%02x", (uint8_t)path[i]);
    if (print)
        json_object_set_new(json_object_get(origin, "files"), key, json_text(print));
    free(key);
}

static char *path_of(const char *key)
{
    char *path = need(calloc(strlen(key) / 2 + 1, 1));
    for (size_t i = 0; i < strlen(key) / 2; i++)
        path[i] = (char)strtoul((char[]){key[2 * i], key[2 * i + 1], '\0'}, NULL, 16);
    return path;
}

json_t *origin_make(const sweep_options *options, const json_t *description)
{
    json_t *fixed = need(json_deep_copy(description)), *types = json_array();
    json_object_del(fixed, "started");
    json_object_del(fixed, "processor");
    for (const char *const *key = description_free_keys; *key; key++)
        json_object_del(fixed, *key);
    FOR_EACH(output, options->outputs)
        json_array_append_new(types, json_string(value_type_name(output->type)));
    json_object_update_new(fixed, json_pack("{so sf so}", "output types", types, "timeout", options->timeout,
                                            "standard input", json_text(fingerprint("/proc/self/fd/0"))));
    json_t *origin = need(json_pack("{so s{}}", "options", fixed, "files"));
    for (char **word = options->command; *word; word++)
        add_file(origin, *word);
    return origin;
}

void origin_note_run(const run *ended)
{
    json_t *origin = need(store_read_optional("origin.json")), *print;
    FOR_EACH(path, ended->binaries)
        add_file(origin, *path);
    const char *key;
    void *next;
    json_object_foreach_safe(json_object_get(origin, "files"), next, key, print)
    {
        char *path = path_of(key);
        bool is_written = false;
        FOR_EACH(output, ended->outputs)
            is_written |= output->kind == OUTPUT_FILE && strcmp(output->name, path) == 0;
        if (is_written)
            json_object_del(json_object_get(origin, "files"), key);
        free(path);
    }
    store_keep_json("origin.json", origin);
    json_decref(origin);
}

char *origin_find_change(const json_t *stored, const json_t *now)
{
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(now, "options"), key, value)
        if (!json_equal(value, json_object_get(json_object_get(stored, "options"), key)))
            return format_text("its %s differed", strcmp(key, "version") == 0 ? "version of riffle" : key);
    json_object_foreach(json_object_get(stored, "files"), key, value) {
        char *path = path_of(key), *print = fingerprint(path), *shown = printable(path, strlen(path));
        char *change = print && json_is_string(value) && strcmp(print, json_string_value(value)) == 0
                           ? NULL
                           : format_text("'%s' has changed", shown);
        free(path);
        free(print);
        free(shown);
        if (change)
            return change;
    }
    return NULL;
}

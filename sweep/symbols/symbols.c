#include "sweep/symbols/symbols.h"

#include "common/command/capture.h"
#include "sweep/store/json_values.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t caching = PTHREAD_MUTEX_INITIALIZER;
static json_t *cache;

/* Below the working directory, a file is named as the user would type it. */
static json_t *file_for_people(const char *path)
{
    char *here = getcwd(NULL, 0), *real = path[0] == '/' ? realpath(path, NULL) : NULL;
    path = real ? real : path;
    if (here && starts_with(path, here) && path[strlen(here)] == '/')
        path += strlen(here) + 1;
    json_t *file = json_text(printable(path, strlen(path)));
    free(here);
    free(real);
    return file;
}

/* Drops what a compiler adds to the name of a function that it outlines or clones. */
static json_t *function_for_people(const char *name)
{
    static const char *const additions[] = {" [clone ", "._omp_fn", ".omp_outlined", ".constprop",
                                            ".isra",    ".part",    ".cold"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(additions); i++)
        if (strstr(name, additions[i]) && (size_t)(strstr(name, additions[i]) - name) < length)
            length = (size_t)(strstr(name, additions[i]) - name);
    return length == 0 || name[0] == '?' ? json_null() : json_text(printable(name, length));
}

static json_t *describe_lines(const char *function, char *position)
{
    position[strstr(position, " (discriminator") ? (size_t)(strstr(position, " (discriminator") - position)
                                                 : strlen(position)] = '\0';
    char *colon = strrchr(position, ':');
    json_int_t line = colon ? strtoll(colon + 1, NULL, 10) : 0;
    if (colon)
        *colon = '\0';
    return need(json_pack("{so so so}", "file", line ? file_for_people(position) : json_null(), "line",
                          line ? json_integer(line) : json_null(), "function", function_for_people(function)));
}

static char *key_of(const riffle_place *place)
{
    return format_text("%" PRIx64 " %s", place->address, place->path);
}

static json_t *find_cached(const riffle_place *place)
{
    char *key = key_of(place);
    json_t *found = json_object_get(cache, key);
    free(key);
    return found;
}

/* Those that lie in the same binary as the first. */
static void look_up(const riffle_place *const *places, size_t count)
{
    string_list command = {0};
    for (const char *const *word = (const char *const[]){"addr2line", "-f", "-C", "-e", places[0]->path, NULL};
         *word; word++)
        string_list_add_copy(&command, *word);
    for (size_t i = 0; i < count; i++)
        if (strcmp(places[i]->path, places[0]->path) == 0)
            LIST_ADD(command, format_text("0x%" PRIx64, places[i]->address));
    LIST_ADD(command, NULL);
    captured done = capture((const char *const *)command.items);
    char *rest = done.output;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(places[i]->path, places[0]->path) != 0)
            continue;
        char *function = strsep(&rest, "\n"), *position = strsep(&rest, "\n"), *key = key_of(places[i]);
        json_object_set_new_nocheck(
            cache, key, describe_lines(position ? function : "", position ? position : (char[]){""}));
        free(key);
    }
    captured_free(&done);
    string_list_free(&command);
}

void symbols_prepare(const riffle_place *const *places, size_t count)
{
    pthread_mutex_lock(&caching);
    cache = cache ? cache : json_object();
    for (size_t i = 0; i < count; i++)
        if (!find_cached(places[i]))
            look_up(places + i, count - i);
    pthread_mutex_unlock(&caching);
}

static json_t *describe_as_found(const riffle_place *place)
{
    symbols_prepare(&place, 1);
    pthread_mutex_lock(&caching);
    json_t *described = json_deep_copy(find_cached(place));
    pthread_mutex_unlock(&caching);
    return described;
}

static json_t *name_by_address(json_t *described, const riffle_place *place)
{
    if (json_is_null(json_object_get(described, "function")) && place->path[0]) {
        const char *slash = strrchr(place->path, '/'), *name = slash ? slash + 1 : place->path;
        char *shown = printable(name, strlen(name));
        json_object_set_new(described, "function",
                            json_text(format_text("%s+0x%" PRIx64, shown, place->address)));
        free(shown);
    }
    return described;
}

json_t *symbols_describe(const riffle_place *place)
{
    return name_by_address(describe_as_found(place), place);
}

/* clang gives an outlined function no name of its own, so its caller's is taken. */
static json_t *describe_region(const riffle_site *site)
{
    json_t *described = describe_as_found(&site->place);
    if (site->caller && json_is_null(json_object_get(described, "function"))) {
        riffle_place caller = site->place;
        caller.address = site->caller;
        json_t *of_caller = describe_as_found(&caller);
        json_object_set(described, "function", json_object_get(of_caller, "function"));
        json_decref(of_caller);
    }
    return name_by_address(described, &site->place);
}

/* On the host, nvcc defines a function of the kernel's name and at its line. */
static json_t *describe_kernel(const riffle_site *site, const char *name)
{
    riffle_place stub = site->place;
    captured listed = capture((const char *[]){"nm", "-C", "--defined-only", "--", stub.path, NULL});
    for (char *rest = listed.output, *line; !stub.address && (line = strsep(&rest, "\n"));) {
        char *symbol;
        uint64_t address = strtoull(line, &symbol, 16);
        if (strlen(symbol) < strlen(" T ") || !strchr("TtWw", symbol[1]))
            continue;
        symbol += strlen(starts_with(symbol + 2, " void ") ? " T void " : " T ");
        if (starts_with(symbol, name) && strchr("(<", symbol[strlen(name)]))
            stub.address = address;
    }
    captured_free(&listed);
    return stub.address ? describe_as_found(&stub) : describe_lines("", (char[]){""});
}

json_t *symbols_describe_site(const riffle_site *site, const char *name)
{
    static const char *const kinds[RIFFLE_SITE_KINDS] = {"region", "loop",      "kernel", "launch",
                                                         "loop",   "reduction", "receive"};
    bool has_address = site->kind == RIFFLE_SITE_REGION || site->kind >= RIFFLE_SITE_REDUCTION;
    json_t *described =
        has_address                        ? describe_region(site)
        : site->kind == RIFFLE_SITE_KERNEL ? describe_kernel(site, name)
        : site->line ? json_pack("{so si}", "file", file_for_people(site->place.path), "line", (int)site->line)
                     : describe_lines("", (char[]){""});
    if (!has_address)
        json_object_set_new(described, "function", json_string(name));
    json_object_set_new(described, "kind", json_string(kinds[site->kind]));
    return described;
}

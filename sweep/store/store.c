#include "sweep/store/store.h"

#include "common/command/failure.h"
#include "common/command/trees.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <regex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING "riffle-incoming"
#define SCRATCH STORE_SCRATCH

enum { OPEN_DIRECTORIES = 16, LOCK_TRIES = 20 };

/* They are removed in this order and put in place in the opposite one, so a directory is known for a sweep for
 * as long as it holds any part of one, and holds all of it once it has probe.json. */
static const char *const sweep_parts[] = {"probe.json",  "origin.json", "summary.json",
                                          "report.html", "blame.json",  "worst-orders",
                                          "runs",        "objects",     "sweep.json"};

/* Every path that riffle makes, and so may delete. */
/* clang-format off */
static const char own_paths[] =
    "^(" STAGING "/)?((sweep|origin|probe|slurm|summary|blame)\\.json|report\\.html|objects(/[0-9a-f]{32})?|"
    "worst-orders(/(index\\.json|[0-9]+\\.txt))?|"
    "runs(/[a-z]+-[0-9]+(/(run\\.json|orders\\.bin|stdout|stderr))?)?)$|"
    "^" STAGING "$|^" SCRATCH "(/[0-9-]+(/.*)?)?$";
/* clang-format on */

static char *top, *root, *shown_name;
static bool made_top, has_earlier_sweep, keeps_staging;
static regex_t own_path_pattern;

void store_fail_to_write(const char *path)
{
    bool is_scratch = strstr(path, "/" SCRATCH) || strstr(path, "/" STAGING);
    fail("cannot write %s%s: %s", is_scratch ? "in " : "", is_scratch ? shown_name : path, strerror(errno));
}

static void remove_from_top(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", top, name);
    remove_tree(path);
}

static int refuse_if_foreign(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    if (walk->level == 0)
        return 0;
    const char *inside = path + strlen(top) + (top[1] != '\0');
    bool is_ours = regexec(&own_path_pattern, inside, 0, NULL, 0) == 0 &&
                   !(kind == FTW_SL && walk->level == 1) &&
                   (has_earlier_sweep || starts_with(inside, "riffle-"));
    if (!is_ours)
        fail("'%s' holds '%s', which is not part of a sweep; nothing was changed. Choose another --dir",
             shown_name, inside);
    return 0;
}

/* NULL where the directory has no description of a sweep. */
static json_t *read_description(json_error_t *error)
{
    char *path = format_text("%s/sweep.json", top);
    json_t *description = json_load_file(path, 0, error);
    free(path);
    json_int_t format = json_integer_value(json_object_get(description, "riffle_sweep"));
    if (format > STORE_FORMAT)
        fail("'%s' holds a sweep of format %lld, from a newer riffle", shown_name, format);
    if (description && format < 1) {
        snprintf(error->text, sizeof error->text, "it is not riffle's");
        json_decref(description);
        return NULL;
    }
    return description;
}

/* A run may print or copy anything that its user can read, so only they may read a sweep. */
static void make_directory(const char *path)
{
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        store_fail_to_write(path);
}

static void make_with_parents(const char *directory)
{
    char *path = format_text("%s/", directory);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash[strspn(slash + 1, "/") + 1])
            mkdir(path, ACCESSPERMS);
        make_directory(path);
        *slash = '/';
    }
    free(path);
}

/* The lock lasts as long as this process, and a file system with no locks goes without. */
static void claim(const char *directory)
{
    shown_name = format_text("%s", directory);
    top = realpath(directory, NULL);
    int handle = top ? open(top, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (handle < 0)
        fail("cannot use '%s' as a sweep's directory: %s", directory, strerror(errno));
    /* A riffle that has just been killed may take a moment to let go. */
    for (uint32_t tries = 1; flock(handle, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; usleep(10000))
        if (tries++ == LOCK_TRIES)
            fail("another riffle is using '%s'", directory);
    on_failure(store_close);
}

void store_make_top_directory(const char *name)
{
    char *path = store_top_path("%s", name);
    make_directory(path);
    free(path);
}

void store_claim(const char *directory)
{
    made_top = access(directory, F_OK) != 0;
    if (made_top)
        make_with_parents(directory);
    claim(directory);

    json_error_t error;
    json_t *earlier = read_description(&error);
    has_earlier_sweep = earlier;
    json_decref(earlier);
    regcomp(&own_path_pattern, own_paths, REG_EXTENDED | REG_NOSUB);
    /* A Slurm job of an earlier sweep may be removing its scratch files. */
    if (nftw(top, refuse_if_foreign, OPEN_DIRECTORIES, FTW_PHYS) != 0 && errno != ENOENT)
        fail("cannot read '%s': %s", directory, strerror(errno));
    regfree(&own_path_pattern);
}

static void turn_to(bool is_uncommitted)
{
    free(root);
    root = format_text(is_uncommitted ? "%s/" STAGING : "%s", top);
}

static bool has_part(const char *name)
{
    char *path = store_top_path("%s", name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

void store_begin(json_t *description, const json_t *origin)
{
    turn_to(true);
    keeps_staging = false;
    remove_from_top(STAGING "/sweep.json");
    remove_from_top(STAGING);
    remove_from_top(SCRATCH);
    store_make_top_directory(STAGING);
    store_make_top_directory(STAGING "/objects");
    store_make_top_directory(STAGING "/runs");
    store_keep_json("origin.json", origin);
    json_object_set_new(description, "riffle_sweep", json_integer(STORE_FORMAT));
    store_keep_json("sweep.json", description);
}

static void move_up_from_staging(void)
{
    for (size_t i = COUNT_OF(sweep_parts); i-- > 0;) {
        char *from = store_top_path(STAGING "/%s", sweep_parts[i]), *to = store_top_path("%s", sweep_parts[i]);
        if (!has_part(sweep_parts[i]) && rename(from, to) != 0 && errno != ENOENT)
            store_fail_to_write(to);
        free(from);
        free(to);
    }
}

json_t *store_turn_to(bool is_uncommitted)
{
    remove_from_top(SCRATCH);
    /* Ends a commit that was cut short. */
    if (has_earlier_sweep && !has_part(STAGING "/sweep.json") && !has_part("probe.json") &&
        has_part(STAGING "/probe.json"))
        move_up_from_staging();
    turn_to(is_uncommitted);
    keeps_staging = true;
    return has_part(is_uncommitted ? STAGING "/sweep.json" : "sweep.json") ? store_read_optional("origin.json")
                                                                           : NULL;
}

void store_join(const char *directory)
{
    shown_name = format_text("%s", directory);
    top = realpath(directory, NULL);
    if (!top)
        fail("cannot use '%s' as a sweep's directory: %s", directory, strerror(errno));
    turn_to(has_part(STAGING "/sweep.json"));
}

static bool is_committed(void)
{
    return strcmp(root, top) == 0;
}

bool store_has_earlier_sweep(void)
{
    return has_earlier_sweep && !(root && is_committed());
}

void store_commit(void)
{
    if (!is_committed()) {
        for (size_t i = 0; i < COUNT_OF(sweep_parts); i++)
            remove_from_top(sweep_parts[i]);
        move_up_from_staging();
    }
    remove_from_top(STAGING);
    turn_to(false);
}

void store_spare_new_sweep(void)
{
    keeps_staging |= root && has_part(STAGING "/runs/repeat-0000/run.json");
}

void store_close(void)
{
    if (root) {
        remove_from_top(SCRATCH);
        if (!keeps_staging)
            remove_from_top(STAGING);
    }
    if (made_top)
        rmdir(top);
}

json_t *store_open(const char *directory)
{
    claim(directory);
    json_error_t error;
    json_t *description = read_description(&error);
    if (!description)
        fail("'%s' holds no readable sweep: sweep.json: %s", directory, error.text);
    turn_to(false);
    keeps_staging = true;
    return description;
}

static char *path_below(const char *folder, const char *format, va_list arguments)
{
    char name[256];
    vsnprintf(name, sizeof name, format, arguments);
    return format_text("%s/%s", folder, name);
}

char *store_path(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = path_below(root, format, arguments);
    va_end(arguments);
    return path;
}

char *store_top_path(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = path_below(top, format, arguments);
    va_end(arguments);
    return path;
}

char *store_scratch_path(void)
{
    static _Atomic uint32_t used;
    static uint32_t process; /* not its id, which another node may use too */
    while (!process) {
        store_make_top_directory(SCRATCH);
        if (getentropy(&process, sizeof process) != 0)
            process = (uint32_t)getpid();
    }
    return store_top_path(SCRATCH "/%010u-%u", process, used++);
}

void store_write_json(const char *path, const json_t *value)
{
    char *text = need(json_dumps(value, JSON_INDENT(1)));
    size_t length = strlen(text);
    text[length] = '\n';
    store_write(path, text, length + 1);
    free(text);
}

json_t *store_read_json(const char *path)
{
    json_error_t error;
    json_t *value = json_load_file(path, 0, &error);
    if (!value)
        fail("%s is damaged: %s", path, error.text);
    return value;
}

void store_make_directory(const char *name)
{
    char *path = store_path("%s", name);
    make_directory(path);
    free(path);
}

void store_keep_json(const char *name, const json_t *value)
{
    char *path = store_path("%s", name);
    store_write_json(path, value);
    free(path);
}

json_t *store_read_optional(const char *name)
{
    char *path = store_path("%s", name);
    json_t *value = access(path, F_OK) == 0 ? store_read_json(path) : NULL;
    free(path);
    return value;
}

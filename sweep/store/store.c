#include "sweep/store/store.h"

#include "common/command/trees.h"
#include "sweep/store/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <jansson.h>
#include <limits.h>
#include <regex.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING "riffle-incoming"
#define SCRATCH STORE_SCRATCH
#define TEST_FOLDER "(" STORE_TESTS "/" STORE_TEST_ID "/)"

enum { LOCK_TRIES = 100 };

/* They are removed in this order and put in place in the opposite one, so a directory is known for a sweep for
 * as long as it holds any part of one, and holds all of it once it has probe.json. */
static const char *const sweep_parts[] = {
    "probe.json",   "origin.json",  "summary.json",  "report.html",
    "blame.json",   "worst-orders", STORE_PROPOSAL,  STORE_GIVEN_TOLERANCES,
    STORE_ACCEPTED, "gate.json",    "coverage.json", "provenance.json",
    "starts",       STORE_TESTS,    STORE_SUITE,     "runs",
    "objects",      "sweep.json"};

/* Every path that riffle makes, and so may delete. */
/* clang-format off */
static const char own_paths[] =
    "^" TEST_FOLDER "?(" STAGING "/)?((sweep|suite|origin|probe|slurm|summary|blame|(given-)?tolerances|"
    "accepted|gate|coverage|provenance)\\.json|"
    "report\\.html|objects(/[0-9a-f]{32})?|"
    "starts(/[0-9]+\\.json)?|"
    "worst-orders(/(index\\.json|[0-9]+\\.txt))?|"
    "runs(/[a-z]+-[0-9]+(/(run\\.json|orders\\.bin|stdout|stderr))?)?)$|"
    "^(" STAGING "/)?" STORE_TESTS "(/" STORE_TEST_ID "(\\.json)?)?$|"
    "^" TEST_FOLDER "?" STAGING "$|^" TEST_FOLDER "?" SCRATCH "(/[0-9-]+(/.*)?)?$";
/* clang-format on */

bool store_check(sweep_store *store, problem *found)
{
    pthread_mutex_lock(&store->lock);
    bool is_sound = !store->failure.status;
    if (!is_sound && found)
        problem_set(found, "%s", store->failure.message);
    pthread_mutex_unlock(&store->lock);
    return is_sound;
}

bool store_fail(sweep_store *store, const char *format, ...)
{
    char message[sizeof store->failure.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&store->lock);
    problem_set(&store->failure, "%s", message);
    pthread_mutex_unlock(&store->lock);
    return false;
}

bool store_fail_to_write(sweep_store *store, const char *path)
{
    if (strstr(path, "/" SCRATCH) || strstr(path, "/" STAGING))
        return store_fail(store, "cannot write in %s: %s", store->shown_name, strerror(errno));
    return store_fail(store, "cannot write %s: %s", path, strerror(errno));
}

static char *path_below(const char *folder, const char *format, va_list arguments)
{
    char name[512];
    vsnprintf(name, sizeof name, format, arguments);
    return format_text("%s/%s", folder, name);
}

char *store_path(const sweep_store *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = path_below(store->root, format, arguments);
    va_end(arguments);
    return path;
}

char *store_top_path(const sweep_store *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = path_below(store->top, format, arguments);
    va_end(arguments);
    return path;
}

/* A run may print or copy anything that its user can read, so only they may read a sweep. */
void store_make_directory(sweep_store *store, char *path)
{
    if (store_check(store, NULL) && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        store_fail_to_write(store, path);
    free(path);
}

char *store_scratch_path(sweep_store *store)
{
    pthread_mutex_lock(&store->lock);
    uint32_t number = store->scratch_count++;
    /* Not the id of this process, which another node may use too. */
    if (number == 0 && getentropy(&store->scratch_prefix, sizeof store->scratch_prefix) != 0)
        store->scratch_prefix = (uint32_t)getpid();
    pthread_mutex_unlock(&store->lock);
    store_make_directory(store, store_top_path(store, SCRATCH));
    return store_top_path(store, SCRATCH "/%010u-%u", store->scratch_prefix, number);
}

/* Allocates nothing, since it also runs once memory is exhausted. */
static void remove_from_top(const sweep_store *store, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", store->top, name);
    remove_tree(path);
}

static bool has_part(const sweep_store *store, const char *name)
{
    char *path = store_top_path(store, "%s", name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* 0 where the folder holds no sweep, and then `error` says why. */
static uint32_t read_format(sweep_store *store, const char *folder, json_error_t *error)
{
    char *path = format_text("%s/sweep.json", folder);
    json_t *description = json_load_file(path, 0, error);
    json_int_t format = json_integer_value(json_object_get(description, "riffle_sweep"));
    if (format > STORE_FORMAT)
        store_fail(store, "'%s' holds a sweep of format %lld, from a newer riffle", store->shown_name, format);
    if (description && format < 1)
        snprintf(error->text, sizeof error->text, "it is not riffle's");
    json_decref(description);
    free(path);
    return format >= 1 && format <= STORE_FORMAT ? (uint32_t)format : 0;
}

static void turn_to(sweep_store *store, bool is_uncommitted)
{
    free(store->root);
    store->root = format_text(is_uncommitted ? "%s/" STAGING : "%s", store->top);
}

static bool refuse_directory(sweep_store *store)
{
    return store_fail(store, "cannot use '%s' as a sweep's directory: %s", store->shown_name, strerror(errno));
}

/* A file system with no locks goes without. */
static bool lock_top(sweep_store *store)
{
    store->top = realpath(store->shown_name, NULL);
    int handle = store->top ? open(store->top, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (handle < 0)
        return refuse_directory(store);
    store->claim = handle;
    /* A riffle that has just been killed may take a moment to let go. */
    for (uint32_t tries = 1; flock(handle, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; usleep(10000))
        if (tries++ == LOCK_TRIES)
            return store_fail(store, "another riffle is using '%s'", store->shown_name);
    return true;
}

/* Only the last folder is private. */
static void make_with_parents(sweep_store *store, const char *directory)
{
    char *path = format_text("%s/", directory);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash[strspn(slash + 1, "/") + 1])
            mkdir(path, ACCESSPERMS);
        store_make_directory(store, copy_text(path));
        *slash = '/';
    }
    free(path);
}

static void refuse_foreign_files(sweep_store *store)
{
    regex_t own;
    regcomp(&own, own_paths, REG_EXTENDED | REG_NOSUB);
    FTS *walk = need(fts_open((char *[]){store->top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    for (const FTSENT *entry; store_check(store, NULL) && (entry = fts_read(walk));) {
        /* A Slurm job of an earlier sweep may be removing its scratch files. */
        if (entry->fts_info == FTS_ERR && entry->fts_errno != ENOENT)
            store_fail(store, "cannot read '%s': %s", store->shown_name, strerror(entry->fts_errno));
        if (entry->fts_level == 0)
            continue;
        const char *inside = entry->fts_path + strlen(store->top) + (store->top[1] != '\0');
        bool is_ours = regexec(&own, inside, 0, NULL, 0) == 0 &&
                       !(entry->fts_info == FTS_SL && entry->fts_level == 1) &&
                       (store->has_earlier_sweep || starts_with(inside, "riffle-") ||
                        (strcmp(inside, "slurm.json") == 0 && has_part(store, STAGING "/sweep.json")));
        if (!is_ours)
            store_fail(
                store,
                "'%s' holds '%s', which is not part of a sweep; nothing was changed. Choose another --dir",
                store->shown_name, inside);
    }
    fts_close(walk);
    regfree(&own);
}

bool store_claim(sweep_store *store, const char *directory)
{
    store->shown_name = copy_text(directory);
    bool is_new = access(directory, F_OK) != 0;
    if (is_new)
        make_with_parents(store, directory);
    if (!lock_top(store))
        return false;
    store->made_top = is_new;
    store->has_earlier_sweep = read_format(store, store->top, &(json_error_t){0}) > 0;
    refuse_foreign_files(store);
    return store_check(store, NULL);
}

bool store_open(sweep_store *store, const char *directory)
{
    store->shown_name = copy_text(directory);
    if (!lock_top(store))
        return false;
    json_error_t error;
    store->format = read_format(store, store->top, &error);
    if (!store->format)
        return store_fail(store, "'%s' holds no readable sweep: sweep.json: %s", directory, error.text);
    turn_to(store, false);
    store->keeps_staging = true;
    return true;
}

bool store_join(sweep_store *store, const char *directory)
{
    store->shown_name = copy_text(directory);
    store->top = realpath(directory, NULL);
    if (!store->top)
        return refuse_directory(store);
    store->format = STORE_FORMAT;
    turn_to(store, has_part(store, STAGING "/sweep.json"));
    return true;
}

void store_begin(sweep_store *store)
{
    if (!store_check(store, NULL))
        return;
    turn_to(store, true);
    store->format = STORE_FORMAT;
    store->keeps_staging = false;
    remove_from_top(store, STAGING "/sweep.json");
    remove_from_top(store, STAGING);
    remove_from_top(store, SCRATCH);
    store_make_directory(store, store_top_path(store, STAGING));
    store_make_directory(store, store_path(store, "objects"));
    store_make_directory(store, store_path(store, "runs"));
}

static void move_up_from_staging(sweep_store *store)
{
    for (size_t i = COUNT_OF(sweep_parts); i-- > 0 && store_check(store, NULL);) {
        char *from = store_top_path(store, STAGING "/%s", sweep_parts[i]),
             *to = store_top_path(store, "%s", sweep_parts[i]);
        if (!has_part(store, sweep_parts[i]) && rename(from, to) != 0 && errno != ENOENT)
            store_fail_to_write(store, to);
        free(from);
        free(to);
    }
}

bool store_turn_to(sweep_store *store, bool is_uncommitted)
{
    remove_from_top(store, SCRATCH);
    /* Ends a commit that was cut short. */
    if (store->has_earlier_sweep && !has_part(store, STAGING "/sweep.json") && !has_part(store, "probe.json") &&
        has_part(store, STAGING "/probe.json"))
        move_up_from_staging(store);
    turn_to(store, is_uncommitted);
    store->keeps_staging = true;
    store->format = read_format(store, store->root, &(json_error_t){0});
    return store->format > 0;
}

static bool is_committed(const sweep_store *store)
{
    return store->root && strcmp(store->root, store->top) == 0;
}

bool store_holds_suite(const sweep_store *store)
{
    SCOPED char *path = store_path(store, STORE_SUITE);
    return access(path, F_OK) == 0;
}

bool store_has_earlier_sweep(const sweep_store *store)
{
    return store->has_earlier_sweep && !is_committed(store);
}

void store_commit(sweep_store *store)
{
    if (!is_committed(store) && store_check(store, NULL)) {
        for (size_t i = 0; i < COUNT_OF(sweep_parts); i++)
            if (!(store->keeps_tolerances && strcmp(sweep_parts[i], STORE_PROPOSAL) == 0) &&
                !(store->keeps_accepted && strcmp(sweep_parts[i], STORE_ACCEPTED) == 0))
                remove_from_top(store, sweep_parts[i]);
        move_up_from_staging(store);
    }
    if (!store_check(store, NULL))
        return;
    remove_from_top(store, STAGING);
    turn_to(store, false);
}

void store_spare_new_sweep(sweep_store *store)
{
    store->keeps_staging |= store->root && has_part(store, STAGING "/runs/repeat-0000/run.json");
}

/* A process that has only joined leaves all that to the one with the claim. */
void store_tidy(sweep_store *store)
{
    if (store->claim && store->root) {
        remove_from_top(store, SCRATCH);
        /* A Slurm job that may be running is known by its sweep. */
        if (!store->keeps_staging && !has_part(store, "slurm.json"))
            remove_from_top(store, STAGING);
    }
    if (store->made_top)
        rmdir(store->top);
}

void store_close(sweep_store *store)
{
    store_tidy(store);
    if (store->claim)
        close(store->claim);
    store_forget_runs(store);
    free(store->shown_name);
    free(store->top);
    free(store->root);
    *store = (sweep_store){0};
}

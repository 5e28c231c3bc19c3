#include "sweep/search/origins.h"

#include "interposer/abi/stack_format.h"
#include "sweep/store/objects.h"
#include "sweep/symbols/builds.h"
#include "sweep/symbols/debug_units.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_BINARIES = 12, MOST_INPUTS = 64, MOST_IN_REPLAY = 4 };

/* All inputs together; a few seconds of reading. */
#define MOST_BYTES_DIGESTED (UINT64_C(2) << 30)

#define STANDARD_INPUT "/proc/self/fd/0"

static char *digest_file(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    object_name name = object_name_of(file);
    fclose(file);
    return copy_text(name.text);
}

char *provenance_identify(const char *path)
{
    char *id = build_read_id(path);
    return id ? id : digest_file(path);
}

static bool is_installed(const char *path)
{
    return (starts_with(path, "/usr/") && !starts_with(path, "/usr/src/")) || starts_with(path, "/bin/") ||
           riffle_python_is_installed(path) || starts_with(basename(path), "python");
}

static bool has_site(const run *ended, const char *path)
{
    return LIST_FIND(each, ended->uses, is_same_text(each->facts.site.place.path, path));
}

/* Lower comes first: the user's own before what is installed, and of each, those with parallel code. */
static uint32_t rank_of(const run *ended, const char *path)
{
    return 2 * is_installed(path) + !has_site(ended, path);
}

static void add_binary(provenance *origin, const char *path)
{
    SCOPED char *shown = symbols_file_for_people(path);
    if (LIST_FIND(each, origin->binaries, is_same_text(each->path, shown)))
        return;
    if (origin->binaries.count == MOST_BINARIES) {
        origin->more_binaries++;
        return;
    }
    built_file made = {copy_text(shown), build_read_id(path), .compilers = build_read_compilers(path)};
    made.digest = made.build_id ? NULL : digest_file(path);
    LIST_ADD(origin->binaries, made);
}

/* Of the installed libraries, only those with parallel code are of interest. */
static void add_binaries(provenance *origin, const run *ended)
{
    string_list paths = {0};
    string_list_add_copies(&paths, &ended->binaries);
    FOR_EACH(use, ended->uses)
        if (use->facts.site.kind == RIFFLE_SITE_REGION)
            string_list_add_once(&paths, copy_text(use->facts.site.place.path));
    for (uint32_t rank = 0; rank < 4; rank++)
        FOR_EACH(path, paths)
            if (rank_of(ended, *path) == rank && (rank < 3 || !strstr(basename(*path), ".so")))
                add_binary(origin, *path);
    string_list_free(&paths);
}

static void add_input(provenance *origin, uint64_t *digested, const char *path, const run *ended)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    SCOPED char *real = realpath(path, NULL), *shown = strcmp(path, STANDARD_INPUT) == 0
                                                           ? copy_text("standard input")
                                                           : symbols_file_for_people(real ?: path);
    if (LIST_FIND(each, origin->inputs, is_same_text(each->path, shown)) ||
        LIST_FIND(each, origin->binaries, is_same_text(each->path, shown)) ||
        (LIST_FIND(each, ended->outputs, each->kind == OUTPUT_FILE && is_same_text(each->name, shown)) &&
         !string_list_has(&ended->inputs, real ?: path)))
        return;
    if (origin->inputs.count == MOST_INPUTS) {
        origin->more_inputs++;
        return;
    }
    uint64_t bytes = (uint64_t)status.st_size;
    bool fits = *digested + bytes <= MOST_BYTES_DIGESTED;
    *digested += fits ? bytes : 0;
    LIST_ADD(origin->inputs, (input_file){copy_text(shown), bytes, fits ? digest_file(path) : NULL});
}

/* A path that is not printable has been spelt otherwise, and would not be found. */
static void add_check(string_list *words, const char *path, const char *id)
{
    struct stat status;
    if (!id || words->count / 2 == MOST_IN_REPLAY || stat(path, &status) != 0)
        return;
    string_list_add_copy(words, "--build");
    LIST_ADD(*words, format_text("%s=%.*s", path, SHORT_ID_LENGTH, id));
}

/* The user's own binaries. A script has none, so it has the files that its command names, and the installed
 * binary that comes first. */
static char *word_replay_options(const provenance *origin, size_t named_inputs)
{
    string_list words = {0};
    FOR_EACH(binary, origin->binaries)
        if (!is_installed(binary->path))
            add_check(&words, binary->path, binary->build_id ?: binary->digest);
    if (words.count == 0) {
        for (size_t i = 0; i < named_inputs && i + 1 < MOST_IN_REPLAY; i++)
            add_check(&words, origin->inputs.items[i].path, origin->inputs.items[i].digest);
        const built_file *first = origin->binaries.items;
        if (first)
            add_check(&words, first->path, first->build_id ?: first->digest);
    }
    LIST_ADD(words, NULL);
    char *line = words.count > 1 ? shell_line(words.items) : NULL;
    string_list_free(&words);
    return line;
}

provenance provenance_find(char *const *command, const run *ended)
{
    provenance origin = {0};
    uint64_t digested = 0;
    add_binaries(&origin, ended);
    for (char *const *word = command; *word; word++) {
        /* A static program loads no library that could have told of it. */
        SCOPED char *id = strchr(*word, '/') && word == command ? build_read_id(*word) : NULL,
                    *real = realpath(*word, NULL);
        if (id && real)
            add_binary(&origin, real);
        else
            add_input(&origin, &digested, *word, ended);
    }
    origin.replay_options = word_replay_options(&origin, origin.inputs.count);
    add_input(&origin, &digested, STANDARD_INPUT, ended);
    FOR_EACH(path, ended->inputs)
        add_input(&origin, &digested, *path, ended);
    return origin;
}

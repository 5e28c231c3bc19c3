/* A compiled Fortran module suits only its own compiler, so riffle's is compiled on first use, and cached. */
#include "interposer/compile/cc/compiler.h"

#include "common/command/capture.h"
#include "common/command/failure.h"
#include "common/command/installed.h"
#include "common/command/trees.h"
#include "scheduler/philox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libriffle-fortran.a"

/* An object that uses the module has its name too. */
static bool mentions_riffle(const char *path)
{
    size_t size;
    SCOPED char *bytes = read_file(path, &size);
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
        if (strcasestr(bytes + at, "riffle"))
            return true;
    return false;
}

static void run_step(const char *const *command, const char *scratch)
{
    SCOPED_CAPTURE done = capture(command);
    if (done.succeeded)
        return;
    remove_tree(scratch);
    fail("%s cannot build riffle's Fortran module; add riffle.f90, from riffle's include folder, to your "
         "sources and build without `riffle cc`:\n%s",
         *command, done.errors);
}

/* Parallel builds may each make it. The first to finish wins. */
static void build(const char *folder, const char *compiler, const char *source)
{
    SCOPED char *scratch = format_text("%s-XXXXXX", folder);
    for (char *slash = scratch; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(scratch, S_IRWXU);
    }
    if (!mkdtemp(scratch))
        fail("cannot make %s, for riffle's Fortran module: %s; set XDG_CACHE_HOME to a folder that you can "
             "write",
             folder, strerror(errno));
    SCOPED char *object = format_text("%s/riffle.o", scratch);
    SCOPED char *library = format_text("%s/" LIBRARY, scratch);
    run_step((const char *[]){compiler, "-c", "-O1", "-fPIC", "-J", scratch, source, "-o", object, NULL},
             scratch);
    run_step((const char *[]){"ar", "rcs", library, object, NULL}, scratch);
    if (rename(scratch, folder) != 0)
        remove_tree(scratch);
}

static char *cache_folder(const char *compiler, const char *source)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool is_named = cache && *cache == '/';
    if (!is_named && !home)
        fail("set XDG_CACHE_HOME to a folder for riffle's Fortran module");
    size_t size;
    SCOPED char *text = read_file(source, &size);
    SCOPED_CAPTURE version = capture((const char *[]){compiler, "--version", NULL});
    return format_text("%s%s/riffle/fortran-%016" PRIx64, is_named ? cache : home, is_named ? "" : "/.cache",
                       riffle_mix_text(riffle_mix_text(0, text), version.output));
}

void fortran_build_add_module(string_list *command, char *const *given, riffle_compiler_job job)
{
    const char *compiler = given[job.compiler];
    if (!text_matches(NULL, basename(compiler), "(fortran|f77|f9[05]|f08|fort|fc|ftn)([-.][a-z0-9.]+)?$"))
        return;
    char *const *word = given + job.compiler + 1;
    while (*word && (strcmp(word[-1], "-o") == 0 || !mentions_riffle(*word)))
        word++;
    if (!*word)
        return;
    SCOPED char *source = installed_path("include/riffle.f90");
    SCOPED char *folder = cache_folder(compiler, source);
    SCOPED char *library = format_text("%s/" LIBRARY, folder);
    if (access(library, R_OK) != 0)
        build(folder, compiler, source);
    LIST_ADD(*command, format_text("-I%s", folder));
    if (job.links) {
        string_list_add_copy(command, "-Xlinker");
        string_list_add_copy(command, library);
    }
}

#include "interposer/compile/cc/race_build.h"

#include "common/capture.h"
#include "sweep/execute/environment.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The releases that brought the detector whose history has no fixed limit. */
enum { FIRST_LONG_HISTORY_CLANG = 14, FIRST_LONG_HISTORY_GCC = 13 };

/* Not -Wl, which would split a path at its commas. */
static void add_for_linker(string_list *command, const char *prefix, const char *word)
{
    string_list_add_copy(command, "-Xlinker");
    LIST_ADD(*command, format_text("%s%s", prefix, word));
}

/* Linked statically, clang's detector would stand in front of riffle's library instead of behind it. */
static void link_shared_detector(string_list *command, const char *compiler)
{
    static const char *const questions[] = {"-print-file-name=libclang_rt.tsan-x86_64.so",
                                            "-print-file-name=libclang_rt.tsan.so"};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        char *path = capture_line((const char *[]){compiler, questions[i], NULL});
        bool is_found = path && path[0] == '/' && access(path, R_OK) == 0;
        if (is_found) {
            string_list_add_copy(command, "-shared-libsan");
            add_for_linker(command, "-rpath=", dirname(path));
        }
        free(path);
        if (is_found)
            return;
    }
    fail("--races needs ThreadSanitizer's shared library, which %s lacks; on Debian it is in libclang-rt-dev",
         compiler);
}

static uint32_t macro_value(const char *macros, const char *definition)
{
    const char *found = strstr(macros, definition);
    return found ? (uint32_t)strtoul(found + strlen(definition), NULL, 10) : 0;
}

void race_build_add_flags(string_list *command, const char *compiler, riffle_compiler_job job)
{
    const char *slash = strrchr(compiler, '/');
    if (strcmp(slash ? slash + 1 : compiler, "nvcc") == 0)
        fail("--races is for gcc, clang and gfortran; a CUDA build needs only `riffle cc nvcc`");
    captured asked = capture((const char *[]){
        compiler, "-E", "-dM", "-x", strstr(compiler, "fort") ? "f95-cpp-input" : "c", "/dev/null", NULL});
    uint32_t clang = macro_value(asked.output, "#define __clang_major__ "),
             gcc = macro_value(asked.output, "#define __GNUC__ ");
    if (!clang && !gcc)
        fail("--races is for gcc, clang and gfortran, and '%s' is none of them: %.*s", compiler,
             (int32_t)strcspn(asked.errors, "\n"), asked.errors);
    captured_free(&asked);

    string_list_add_copy(command, "-fsanitize=thread");
    string_list_add_copy(command, "-g");
    /* gcc warns that the detector ignores fences, which riffle makes up for. */
    if (!clang && gcc >= 11)
        string_list_add_copy(command, "-Wno-tsan");
    /* A store that gcc moves out of a loop loses its line. */
    if (!clang)
        string_list_add_copy(command, gcc >= 12 ? "-fno-move-loop-stores" : "-fno-tree-loop-im");
    if (!job.links)
        return;
    if (clang)
        link_shared_detector(command, compiler);
    if (clang && !job.makes_library)
        add_for_linker(command, "--undefined=", "riffle_races_early_start");
    if (clang ? clang >= FIRST_LONG_HISTORY_CLANG : gcc >= FIRST_LONG_HISTORY_GCC)
        add_for_linker(command, "--undefined=", "riffle_races_long_history");
    add_for_linker(command, "--undefined=", "riffle_races_found");
    char *wraps = installed_path("lib/riffle/races.wrap"),
         *hooks = installed_path("lib/riffle/libriffle-races.a");
    LIST_ADD(*command, format_text("@%s", wraps));
    add_for_linker(command, "", hooks);
    free(wraps);
    free(hooks);
}

#include "interposer/compile/cc/compiler.h"

#include "common/command/capture.h"
#include "common/command/failure.h"
#include "common/command/installed.h"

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

/* Asks through the launchers, which may be what finds the compiler, and then without them, since some refuse
 * anything but a build. */
static captured ask(char *const *given, size_t compiler, const char *const *question)
{
    SCOPED LIST(const char *) words = {0};
    for (size_t at = 0; at <= compiler; at++)
        LIST_ADD(words, given[at]);
    while (*question)
        LIST_ADD(words, *question++);
    LIST_ADD(words, NULL);
    captured answer = capture(words.items);
    if (!answer.succeeded && compiler > 0) {
        captured_free(&answer);
        answer = capture(words.items + compiler);
    }
    return answer;
}

/* Linked statically, clang's detector would stand in front of riffle's library instead of behind it. */
static void link_shared_detector(string_list *command, char *const *given, size_t compiler)
{
    static const char *const questions[] = {"-print-file-name=libclang_rt.tsan-x86_64.so",
                                            "-print-file-name=libclang_rt.tsan.so"};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        SCOPED_CAPTURE answer = ask(given, compiler, (const char *[]){questions[i], NULL});
        char *path = answer.output;
        path[strcspn(path, "\n")] = '\0';
        if (path[0] == '/' && access(path, R_OK) == 0) {
            string_list_add_copy(command, "-shared-libsan");
            add_for_linker(command, "-rpath=", dirname(path));
            return;
        }
    }
    fail("--races needs ThreadSanitizer's shared library, which %s lacks; on Debian it is in libclang-rt-dev",
         given[compiler]);
}

static uint32_t macro_value(const char *macros, const char *definition)
{
    const char *found = strstr(macros, definition);
    return found ? (uint32_t)strtoul(found + strlen(definition), NULL, 10) : 0;
}

bool race_build_has_simd(char *const *given)
{
    for (char *const *word = given; *word; word++) {
        size_t size;
        SCOPED char *text =
            text_matches(NULL, *word, "\\.(c|cc|cpp|cxx|c\\+\\+|C)$") ? read_file(*word, &size) : NULL;
        if (text && text_matches(NULL, text, "pragma[ \t]+omp[ \t]+simd"))
            return true;
    }
    return false;
}

void race_build_add_flags(string_list *command, char *const *given, riffle_compiler_job job)
{
    const char *compiler = given[job.compiler], *slash = strrchr(compiler, '/');
    if (strcmp(slash ? slash + 1 : compiler, "nvcc") == 0) {
        /* CMake gives the device link the launcher of the whole link. */
        if (job.links_device_code)
            return;
        fail("--races is for gcc, clang and gfortran; a CUDA build needs only `riffle cc nvcc`");
    }
    SCOPED_CAPTURE asked =
        ask(given, job.compiler, (const char *[]){"-E", "-dM", "-x", "c", "/dev/null", NULL});
    /* gfortran may be installed without the C compiler. */
    if (!asked.succeeded) {
        captured_free(&asked);
        asked =
            ask(given, job.compiler, (const char *[]){"-E", "-dM", "-x", "f95-cpp-input", "/dev/null", NULL});
    }
    uint32_t clang = macro_value(asked.output, "#define __clang_major__ "),
             gcc = macro_value(asked.output, "#define __GNUC__ ");
    if (!clang && !gcc)
        fail("--races is for gcc, clang and gfortran, and '%s' is none of them: %.*s", compiler,
             (int32_t)strcspn(asked.errors, "\n"), asked.errors);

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
        link_shared_detector(command, given, job.compiler);
    if (clang && !job.makes_library)
        add_for_linker(command, "--undefined=", "riffle_races_early_start");
    bool is_long = clang ? clang >= FIRST_LONG_HISTORY_CLANG : gcc >= FIRST_LONG_HISTORY_GCC;
    add_for_linker(command,
                   "--undefined=", is_long ? "riffle_races_long_history" : "riffle_races_short_history");
    add_for_linker(command, "--undefined=", "riffle_races_found");
    SCOPED char *wraps = installed_path("lib/riffle/races.wrap"),
                *hooks = installed_path("lib/riffle/libriffle-races.a");
    LIST_ADD(*command, format_text("@%s", wraps));
    add_for_linker(command, "", hooks);
}

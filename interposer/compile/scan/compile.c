/* The compiler gets its own command line, with the user's own file names, so its messages, debug information
 * and dependency files name those. libriffle-build.so hands it the new text when it opens one of them. */
#include "common/command/failure.h"
#include "common/command/installed.h"
#include "interposer/compile/cc/compiler.h"
#include "interposer/compile/scan/stages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_parallel_loop;

static const char *why_unchanged(const unit *parsed, const scan_results *results, named_source source,
                                 const build_flags *flags)
{
    if (flags->standard && strcmp(source.language, "c") == 0 &&
        word_is_in(flags->standard, "c89 c90 gnu89 gnu90 iso9899:1990"))
        return "--loops needs C99 or later";
    FOR_EACH(each, results->not_analysed)
        if (!*each->function)
            return format_text("libclang finds an error at %s:%u: %s", each->at.file, each->at.line,
                               each->error);
    FOR_EACH(file, parsed->sources.files)
        FOR_EACH(each, (*file)->pragmas)
            if (each->words.count > 1 &&
                (strcmp(each->words.items[0], "acc") == 0 ||
                 (strcmp(each->words.items[0], "omp") == 0 && pragma_has(each, "target"))))
                return "it offloads code with directives";
    return NULL;
}

static void add_substitute(char **table, bool is_main, const char *path, const char *text, size_t size)
{
    struct stat status;
    int32_t copy = text ? memfd_create("riffle-loops", 0) : -1;
    if (stat(path, &status) != 0 || (text && (copy < 0 || write(copy, text, size) != (ssize_t)size)))
        fail("cannot prepare the rewritten %s: %s", path, strerror(errno));
    append_text(table, RIFFLE_SUBSTITUTE_FORMAT, (int32_t)is_main, (uint64_t)status.st_dev,
                (uint64_t)status.st_ino, (int32_t)getpid(), copy);
}

static void warn_of_functions_left(const scan_results *results)
{
    FOR_EACH(each, results->not_analysed)
        fprintf(stderr,
                "%s:%u:%u: warning: riffle leaves the loops of '%s' unchanged: libclang finds an error: %s\n",
                each->at.file, each->at.line, each->at.column, each->function, each->error);
}

/* Returns whether anything in it was rewritten. */
static bool rewrite_source(char **table, named_source source, const build_flags *flags, rewrite_plan plan)
{
    unit parsed;
    scan_results results = {0};
    /* A missing file is for the compiler to report. */
    if (access(source.path, R_OK) != 0)
        return false;
    const char *problem = parse_unit(&parsed, source, flags, true);
    if (!problem) {
        analysis_run(&results, &plan, &parsed);
        problem = why_unchanged(&parsed, &results, source, flags);
    }
    if (problem) {
        if (plan.reorders)
            fprintf(stderr, "%s: warning: riffle leaves its loops unchanged: %s\n", source.path, problem);
        add_substitute(table, true, source.path, NULL, 0);
        return false;
    }
    if (plan.reorders)
        warn_of_functions_left(&results);
    bool has_changed = false;
    FOR_EACH(file, parsed.sources.files) {
        size_t size;
        SCOPED char *text = rewrite_file(&size, &plan, *file, strcmp(source.language, "cuda") == 0);
        bool is_main = file == parsed.sources.files.items, differs = size > (*file)->size;
        if (differs || is_main)
            add_substitute(table, is_main, (*file)->path, differs ? text : NULL, size);
        has_changed |= differs;
        has_parallel_loop |= differs && strstr(text, "RIFFLE_FOUND_AHEAD");
    }
    clang_disposeTranslationUnit(parsed.sources.parsed);
    return has_changed;
}

/* Such a build would succeed, and its sweep would say nothing of the sums that were left in order. */
static void refuse_other_compilers(const char *compiler, const build_flags *flags)
{
    if (flags->fortran_source && !flags->only_preprocesses)
        fail("--loops cannot serve %s on %s: it reads only C, C++ and CUDA. Build Fortran without --loops, and "
             "mark its loops with riffle_order",
             compiler, flags->fortran_source);
    if (flags->sources.count > 0 && word_is_in(compiler, "nvc nvc++ pgcc pgc++ icc icpc xlc xlC xlc++ tcc pcc"))
        fail("--loops cannot serve %s: it works with gcc, clang and nvcc. Build without --loops, and mark the "
             "loops with RIFFLE_FOR",
             compiler);
}

void compile_rewritten(char **command, rewrite_plan empty)
{
    const char *compiler = need(*command);
    build_flags flags = flags_read(command, true, NULL);
    empty.checks_simd &= flags.has_openmp_simd;
    if (empty.reorders)
        refuse_other_compilers(basename(command[riffle_compiler_find(command)]), &flags);
    char *substitutes = NULL;
    bool has_changed = false;
    for (size_t i = 0; !flags.only_preprocesses && i < flags.sources.count; i++)
        has_changed |= rewrite_source(&substitutes, flags.sources.items[i], &flags, empty);

    string_list full = {0};
    char **after_compiler = command + riffle_compiler_find(command) + 1;
    for (char **word = command; *word; word++) {
        /* Before the user's own -include, which may have loops. */
        if (has_changed && word == after_compiler) {
            LIST_ADD(full, format_text("-include"));
            LIST_ADD(full, installed_path("include/riffle_loops.h"));
            if (has_parallel_loop)
                LIST_ADD(full, format_text("-DRIFFLE_FOUND_PARALLEL"));
        }
        LIST_ADD(full, *word);
    }
    LIST_ADD(full, NULL);
    if (has_changed)
        setenv(RIFFLE_SUBSTITUTES_VARIABLE, need(substitutes), true);
    execvp(compiler, full.items);
    fail("cannot start '%s': %s", compiler, strerror(errno));
}

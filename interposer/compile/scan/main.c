/* riffle-scan, behind `riffle scan` and the rewritings of `riffle cc`. It stands apart because libclang is
 * large, and optional. */
#include "common/command/failure.h"
#include "interposer/compile/scan/stages.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    string_list files;
    char **flags; /* NULL where there is no -- */
    const char *database;
    void (*print)(const scan_results *all);
} scan_options;

/* `riffle scan` has read the user's options, and passes FORMAT DATABASE FILE... [-- FLAG...]. DATABASE may
 * be empty. */
static scan_options read_options(char **words)
{
    scan_options options = {.database = *words[1] ? words[1] : NULL, .print = output_text};
    if (strcmp(*words, "text") != 0)
        options.print = strcmp(*words, "json") == 0 ? output_json : output_sarif;
    for (words += 2; *words && strcmp(*words, "--") != 0; words++)
        LIST_ADD(options.files, *words);
    options.flags = *words ? words + 1 : NULL;
    if (options.files.count == 0 && options.database)
        options.files = flags_list_database(options.database);
    if (options.files.count == 0)
        fail("no file to scan; usage: riffle scan [OPTION...] FILE... [-- FLAG...]");
    return options;
}

static bool is_in_header(const unit *parsed, const function *defined)
{
    const source_file *file = defined->begin.file;
    const char *extension = file ? strrchr(file->path, '.') : NULL;
    return file != parsed->sources.files.items[0] && (!extension || strchr(extension, 'h'));
}

/* Returns NULL, or why nothing in it could be analysed. */
static char *scan_file(scan_results *into, char *path, const scan_options *options)
{
    build_flags flags =
        options->flags ? flags_read(options->flags, false, NULL) : flags_look_up(path, options->database);
    flags.has_openmp = true;
    named_source source = {path, flags_language(&flags, path)};
    if (!source.language)
        return format_text(
            "it is not named as C, C++ or CUDA source; if it is one, add `-- -x c`, `c++` or `cu`");
    unit parsed;
    char *problem = parse_unit(&parsed, source, &flags, false);
    if (problem)
        return problem;
    analysis_run(into, NULL, &parsed);
    bool has_good_function =
        LIST_FIND(each, parsed.functions, (*each)->body && !(*each)->error && !is_in_header(&parsed, *each));
    const compile_error *first = parsed.errors.items;
    if (first && !has_good_function)
        problem = format_text("%s:%u:%u: error: %s", first->at.file->path, first->at.line, first->at.column,
                              first->message);
    clang_disposeTranslationUnit(parsed.sources.parsed);
    return problem;
}

int main(int count, char **arguments)
{
    if (count < 3)
        fail("riffle-scan is for `riffle scan` and `riffle cc` to call");
    if (strcmp(arguments[1], "--compile") == 0)
        compile_rewritten(arguments + 3, (rewrite_plan){.reorders = word_is_in("loops", arguments[2]),
                                                        .checks_simd = word_is_in("simd", arguments[2])});
    scan_options options = read_options(arguments + 1);
    scan_results results = {0};
    size_t failures = 0;
    FOR_EACH(path, options.files) {
        char *problem = scan_file(&results, *path, &options),
             *line = problem ? format_text("cannot analyse %s: %s", *path, problem) : NULL;
        if (line)
            fprintf(stderr, "riffle: %s\n", printable(line, strlen(line)));
        failures += problem != NULL;
    }
    results_sort(&results);
    if (failures < options.files.count || results.findings.count > 0)
        options.print(&results);
    if (failures > 0)
        exit_after_output(EXIT_ERROR);
    exit_after_output(results.findings.count > 0 ? EXIT_FINDING : EXIT_SUCCESS);
}

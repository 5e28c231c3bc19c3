#include "interposer/compile/cc/compiler.h"

#include "common/base/words.h"
#include "common/command/failure.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_RESPONSE_FILE = 16 };

static bool matches(const char *word, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        fail("out of memory");
    bool is_match = regexec(&compiled, word, 0, NULL, 0) == 0;
    regfree(&compiled);
    return is_match;
}

/* `list` has a space before and after each of its words. */
static bool is_among(const char *word, const char *list)
{
    char *spaced = format_text(" %s ", word);
    bool is_found = !strchr(word, ' ') && strstr(list, spaced);
    free(spaced);
    return is_found;
}

static bool takes_a_value(const char *option)
{
    return is_among(
        option,
        " -o -x -I -L -l -D -U -B -T -u -z -J -MF -MT -MQ -include -imacros -isystem -iquote -idirafter "
        "-isysroot --sysroot --param -target -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm "
        "-Xcompiler -Xptxas -Xnvlink -ccbin -arch -code -gencode --output-file ");
}

static bool is_named_like_a_compiler(const char *word)
{
    return *word != '-' && !strchr(word, '=') &&
           matches(
               basename(word),
               "(^|-)(g?cc|[gc]\\+\\+|CC|clang(\\+\\+)?|gfortran|flang(-new)?|f77|f95|ftn|nvcc|icx|icpx|ifx|"
               "(mpi|h5p?)[a-z]?(cc|CC|cxx|c\\+\\+|fc|fort|f77|f90|f08)(\\.[a-z]+)?)(-[0-9.]+)?$");
}

static bool is_a_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_executable_file(const char *path)
{
    return is_a_regular_file(path) && access(path, X_OK) == 0;
}

static bool is_a_command(const char *word)
{
    if (strchr(word, '/'))
        return is_executable_file(word) && !matches(word, "\\.(so[.0-9]*|[oachfF]|cc|cpp|cxx|cu|[fF]90)$");
    string_list folders = words_split(getenv("PATH") ? getenv("PATH") : "", ':');
    bool is_found = false;
    for (char **folder = folders.items; *folder && !is_found; folder++) {
        char *path = format_text("%s/%s", *folder, word);
        is_found = is_executable_file(path);
        free(path);
    }
    string_list_free(&folders);
    return is_found;
}

size_t riffle_compiler_find(char *const *command)
{
    /* A launcher's own options may look like a compiler's, as in `taskset -c 0 gcc` and `cmake -E env gcc`. */
    for (size_t at = 0; command[at]; at++)
        if (is_named_like_a_compiler(command[at]) &&
            (at == 0 || (!takes_a_value(command[at - 1]) && is_a_command(command[at]))))
            return at;
    size_t last = 0;
    while (command[last] && command[last + 1] && is_a_command(command[last + 1]))
        last++;
    return last;
}

typedef struct {
    riffle_compiler_job job;
    bool stops_early, has_more_than_headers, is_in_headers;
} reading;

static void read_arguments(reading *read, char *const *words, uint32_t depth);

static void read_response_file(reading *read, const char *path, uint32_t depth)
{
    string_list words = words_read(path);
    if (depth < DEEPEST_RESPONSE_FILE)
        read_arguments(read, words.items, depth + 1);
    string_list_free(&words);
}

static void read_arguments(reading *read, char *const *words, uint32_t depth)
{
    for (; *words; words++) {
        const char *word = *words;
        if (*word == '@' && is_a_regular_file(word + 1)) {
            read_response_file(read, word + 1, depth);
        } else if (is_among(word, " -optf --options-file ") && words[1]) {
            read_response_file(read, *++words, depth);
        } else if (starts_with(word, "-optf=") || starts_with(word, "--options-file=")) {
            read_response_file(read, strchr(word, '=') + 1, depth);
        } else if (starts_with(word, "-x")) {
            read->is_in_headers = strstr(word[2] || !words[1] ? word : *++words, "header");
        } else if (takes_a_value(word)) {
            words += words[1] != NULL;
        } else if (*word != '-' || word[1] == '\0') {
            read->job.has_input = true;
            read->has_more_than_headers |=
                !read->is_in_headers &&
                !(strrchr(word, '.') && is_among(strrchr(word, '.'), " .h .hh .hpp .hxx .H "));
        } else {
            read->job.makes_library |= is_among(word, " -shared --shared ");
            read->job.links_device_code |= is_among(word, " -dlink --device-link ");
            read->stops_early |= is_among(
                word,
                " -c -S -E -M -MM -r -fsyntax-only --precompile -dc -dw -ptx -cubin -cuda -fatbin -lib -dlink "
                "--compile --device-c --device-w --device-link --preprocess --ptx --cubin --fatbin --lib ");
        }
    }
}

riffle_compiler_job riffle_compiler_read(char *const *command)
{
    reading read = {.job.compiler = riffle_compiler_find(command)};
    read_arguments(&read, command + read.job.compiler + 1, 0);
    read.job.links = !read.stops_early && read.has_more_than_headers;
    return read.job;
}

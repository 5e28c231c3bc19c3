#include "interposer/compile/cc/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_RESPONSE_FILE = 16 };

static bool takes_a_value(const char *option)
{
    return word_is_in(
        option, "-o -x -I -L -l -D -U -B -T -u -z -J -MF -MT -MQ -include -imacros -isystem -iquote -idirafter "
                "-isysroot --sysroot --param -target -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm "
                "-Xcompiler -Xptxas -Xnvlink -ccbin -arch -code -gencode --output-file");
}

static bool is_named_like_a_compiler(const char *word)
{
    return *word != '-' && !strchr(word, '=') &&
           text_matches(
               NULL, basename(word),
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
        return is_executable_file(word) &&
               !text_matches(NULL, word, "\\.(so[.0-9]*|[oachfF]|cc|cpp|cxx|cu|[fF]90)$");
    string_list folders = words_split(getenv("PATH") ? getenv("PATH") : "", ':');
    bool is_found = false;
    for (char **folder = folders.items; *folder && !is_found; folder++) {
        SCOPED char *path = format_text("%s/%s", *folder, word);
        is_found = is_executable_file(path);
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

static void read_arguments(reading *read, char *const *words, uint32_t depth)
{
    for (; *words; words++) {
        const char *word = *words, *file = NULL;
        if (*word == '@' && is_a_regular_file(word + 1)) {
            file = word + 1;
        } else if (word_is_in(word, "-optf --options-file") && words[1]) {
            file = *++words;
        } else if (starts_with(word, "-optf=") || starts_with(word, "--options-file=")) {
            file = strchr(word, '=') + 1;
        } else if (starts_with(word, "-x")) {
            read->is_in_headers = strstr(word[2] || !words[1] ? word : *++words, "header");
        } else if (takes_a_value(word)) {
            words += words[1] != NULL;
        } else if (*word != '-' || word[1] == '\0') {
            read->job.has_input = true;
            read->has_more_than_headers |=
                !read->is_in_headers &&
                !(strrchr(word, '.') && word_is_in(strrchr(word, '.'), ".h .hh .hpp .hxx .H"));
        } else {
            read->job.makes_library |= word_is_in(word, "-shared --shared");
            read->job.links_device_code |= word_is_in(word, "-dlink --device-link");
            read->stops_early |= word_is_in(
                word,
                "-c -S -E -M -MM -r -fsyntax-only --precompile -dc -dw -ptx -cubin -cuda -fatbin -lib -dlink "
                "--compile --device-c --device-w --device-link --preprocess --ptx --cubin --fatbin --lib");
        }
        if (file && depth < DEEPEST_RESPONSE_FILE) {
            string_list more = words_read(file);
            read_arguments(read, more.items, depth + 1);
            string_list_free(&more);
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

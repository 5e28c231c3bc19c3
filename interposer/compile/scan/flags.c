#include "interposer/compile/scan/stages.h"

#include "common/command/capture.h"
#include "common/command/failure.h"
#include "interposer/compile/cc/compiler.h"

#include <clang-c/CXCompilationDatabase.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_RESPONSE_FILE = 8 };

static const struct {
    const char *given, *kept;
    bool is_path;
} with_values[] = {{"-isystem", "-isystem", true},
                   {"-iquote", "-iquote", true},
                   {"-idirafter", "-idirafter", true},
                   {"-include", "-include", false},
                   {"-imacros", "-imacros", false},
                   {"--include-path", "-I", true},
                   {"--system-include", "-isystem", true},
                   {"--pre-include", "-include", false},
                   {"--define-macro", "-D", false},
                   {"--undefine-macro", "-U", false},
                   {"--sysroot", "--sysroot", true},
                   {"-I", "-I", true},
                   {"-D", "-D", false},
                   {"-U", "-U", false}};

static const char kept_whole[] =
    "-pthread -ffast-math -funsigned-char -fms-extensions -fno-exceptions -fno-rtti -fno-builtin "
    "-ffreestanding -m32 -mfma -mavx -mavx2 -mavx512f -msse3 -msse4.1 -msse4.2 -march=native -O -O0 -O1 -O2 "
    "-O3 -Os -Ofast";
static const char skipped_with_value[] =
    "-o -MF -MT -MQ -L -l -Xlinker -Xptxas -Xclang -Xassembler -arch -code -gencode -ccbin -odir "
    "-maxrregcount -cudart --output-file";

static void read_words(build_flags *into, char *const *words, const char *directory, uint32_t depth);

static char *resolve(const char *path, const char *directory)
{
    return *path == '/' || !directory ? copy_text(path) : format_text("%s/%s", directory, path);
}

/* Takes the list. */
static void read_list(build_flags *into, string_list words, const char *directory, uint32_t depth)
{
    if (depth < DEEPEST_RESPONSE_FILE)
        read_words(into, words.items, directory, depth + 1);
    string_list_free(&words);
}

/* The value of an option, which is joined to it, follows an =, or is the next word. NULL for another option. */
static const char *take_value(char *const **words, const char *option)
{
    const char *word = **words;
    if (!starts_with(word, option))
        return NULL;
    word += strlen(option);
    return *word ? word + (*word == '=') : (*words)[1] ? *++*words : NULL;
}

static string_list read_response_file(const char *name, const char *directory)
{
    SCOPED char *path = resolve(name, directory);
    return words_read(path);
}

static bool read_option_with_value(build_flags *into, char *const **words, const char *directory,
                                   uint32_t depth)
{
    const char *given;
    for (size_t i = 0; i < COUNT_OF(with_values); i++) {
        if ((given = take_value(words, with_values[i].given))) {
            string_list_add_copy(&into->kept, with_values[i].kept);
            LIST_ADD(into->kept, resolve(given, with_values[i].is_path ? directory : NULL));
            return true;
        }
    }
    if ((given = take_value(words, "-Xcompiler")) || (given = take_value(words, "--compiler-options")) ||
        (given = take_value(words, "-Wp,")))
        read_list(into, words_split(given, ','), directory, depth);
    else if ((given = take_value(words, "--options-file")) || (given = take_value(words, "-optf")) ||
             (given = take_value(words, "@")))
        read_list(into, read_response_file(given, directory), directory, depth);
    else if (!starts_with(**words, "-stdlib") &&
             ((given = take_value(words, "-std")) || (given = take_value(words, "--std"))))
        into->standard = copy_text(given);
    else if ((given = take_value(words, "-x")))
        into->language = strcmp(given, "c") == 0        ? "c"
                         : strcmp(given, "c++") == 0    ? "c++"
                         : word_is_in(given, "cu cuda") ? "cuda"
                                                        : NULL;
    return given;
}

const char *flags_language(const build_flags *given, const char *path)
{
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') + 1 : "";
    if (word_is_in(extension, "o a so"))
        return NULL;
    if (given->language)
        return given->language;
    if (word_is_in(extension, "cc cpp cxx c++ cp C CPP hh hpp hxx H") ||
        (word_is_in(extension, "c h") && given->is_cxx_driver))
        return "c++";
    return word_is_in(extension, "cu cuh") ? "cuda" : word_is_in(extension, "c h") ? "c" : NULL;
}

static void read_words(build_flags *into, char *const *words, const char *directory, uint32_t depth)
{
    for (; *words; words++) {
        const char *word = *words;
        into->has_openmp |= strcmp(word, "-fopenmp") == 0 || starts_with(word, "-fopenmp=");
        into->has_openmp_simd |= into->has_openmp || strcmp(word, "-fopenmp-simd") == 0;
        into->breaks_aliasing |= strcmp(word, "-fno-strict-aliasing") == 0;
        into->only_preprocesses |= word_is_in(word, "-E -M -MM --preprocess");
        if (*word != '-' &&
            text_matches(NULL, word, "\\.([fF](77|9[05]|0[38]|18)?|for|FOR|ftn|FTN|fpp|FPP|cuf|CUF)$"))
            into->fortran_source = copy_text(word);
        if (strcmp(word, "-ansi") == 0)
            into->standard = format_text("c89");
        else if (word_is_in(word, kept_whole))
            string_list_add_copy(&into->kept, word);
        else if (word_is_in(word, skipped_with_value))
            words += words[1] != NULL;
        else if (!read_option_with_value(into, &words, directory, depth) && *word != '-' &&
                 flags_language(into, word))
            LIST_ADD(into->sources, (named_source){resolve(word, directory), flags_language(into, word)});
    }
}

build_flags flags_read(char *const *words, bool has_compiler, const char *directory)
{
    build_flags read = {0};
    words += has_compiler ? riffle_compiler_find(words) : 0;
    const char *compiler = !has_compiler ? "" : strrchr(*words, '/') ? strrchr(*words, '/') + 1 : *words;
    read.is_cxx_driver = strstr(compiler, "++") || strstr(compiler, "cxx") || strstr(compiler, "CC");
    read_words(&read, words + has_compiler, directory, 0);
    /* Open MPI's wrappers and MPICH's both answer this. */
    SCOPED char *wrapped =
        starts_with(compiler, "mpi") ? capture_line((const char *[]){*words, "-show", NULL}) : NULL;
    if (wrapped)
        read_list(&read, words_split(wrapped, ' '), directory, 0);
    return read;
}

static CXCompilationDatabase open_database(const char *directory, bool must_exist)
{
    SCOPED char *path = format_text("%s/compile_commands.json", directory);
    CXCompilationDatabase_Error error = CXCompilationDatabase_NoError;
    CXCompilationDatabase opened =
        access(path, F_OK) == 0 ? clang_CompilationDatabase_fromDirectory(directory, &error) : NULL;
    if (error != CXCompilationDatabase_NoError)
        fail("cannot read %s", path);
    if (!opened && must_exist)
        fail("there is no compile_commands.json in '%s'", directory);
    return opened;
}

static CXCompilationDatabase find_database(const char *absolute_path)
{
    SCOPED char *copy = copy_text(absolute_path);
    CXCompilationDatabase found = NULL;
    for (char *above = copy; !found && strcmp(above, "/") != 0;) {
        above = dirname(above);
        SCOPED char *build = format_text("%s/build", above);
        found = open_database(above, false);
        found = found ? found : open_database(build, false);
    }
    return found;
}

build_flags flags_look_up(const char *path, const char *database)
{
    build_flags found = {0};
    SCOPED char *absolute = realpath(path, NULL);
    CXCompilationDatabase opened = !absolute  ? NULL
                                   : database ? open_database(database, true)
                                              : find_database(absolute);
    CXCompileCommands commands = opened ? clang_CompilationDatabase_getCompileCommands(opened, absolute) : NULL;
    if (commands && clang_CompileCommands_getSize(commands) > 0) {
        CXCompileCommand command = clang_CompileCommands_getCommand(commands, 0);
        string_list words = {0};
        for (uint32_t i = 0; i < clang_CompileCommand_getNumArgs(command); i++)
            LIST_ADD(words, source_take_string(clang_CompileCommand_getArg(command, i)));
        LIST_ADD(words, NULL);
        SCOPED char *directory = source_take_string(clang_CompileCommand_getDirectory(command));
        found = flags_read(words.items, words.count > 1, directory);
        string_list_free(&words);
    }
    clang_CompileCommands_dispose(commands);
    clang_CompilationDatabase_dispose(opened);
    return found;
}

string_list flags_list_database(const char *database)
{
    CXCompilationDatabase opened = open_database(database, true);
    CXCompileCommands commands = clang_CompilationDatabase_getAllCompileCommands(opened);
    string_list paths = {0};
    for (uint32_t i = 0; i < clang_CompileCommands_getSize(commands); i++) {
        CXCompileCommand command = clang_CompileCommands_getCommand(commands, i);
        SCOPED char *directory = source_take_string(clang_CompileCommand_getDirectory(command)),
                    *name = source_take_string(clang_CompileCommand_getFilename(command));
        if (flags_language(&(build_flags){0}, name))
            string_list_add_once(&paths, resolve(name, directory));
    }
    clang_CompileCommands_dispose(commands);
    clang_CompilationDatabase_dispose(opened);
    return paths;
}

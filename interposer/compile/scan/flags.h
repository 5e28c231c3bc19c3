/* What libclang must be told to see a file as the user's compiler does, from that compiler's command line. */
#ifndef RIFFLE_SCAN_FLAGS_H
#define RIFFLE_SCAN_FLAGS_H

#include "common/base/text.h"

typedef struct {
    char *path;
    const char *language; /* "c", "c++" or "cuda" */
} named_source;

typedef struct {
    string_list kept; /* include paths, macros and the dialect */
    LIST(named_source) sources;
    const char *language; /* from -x, or NULL */
    char *standard;
    bool is_cxx_driver, has_openmp, breaks_aliasing, only_preprocesses;
} build_flags;

/* `words` ends with NULL, and starts with the compiler if `has_compiler`. Paths are relative to `directory`, if
 * given. */
build_flags flags_read(char *const *words, bool has_compiler, const char *directory);

/* From compile_commands.json in `database` or, if that is NULL, above the file or in a build folder there. */
build_flags flags_look_up(const char *path, const char *database);

/* The C, C++ and CUDA files that compile_commands.json lists. */
string_list flags_list_database(const char *database);

/* NULL for any other kind of file. */
const char *flags_language(const build_flags *given, const char *path);

#endif

/* The ways to open a file. libc's own calls to `open` never reach a preloaded library, so each needs its
 * stand-in. */
#include "interposer/preload/base/usage.h"
#include "interposer/preload/files/stand_ins.h"
#include "interposer/preload/random/devices.h"

#include <mntent.h>
#include <nl_types.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TEMPLATE_LETTERS = 6 };

static int open_for(const void *caller, int directory, const char *path, int flags, mode_t mode)
{
    int described = riffle_files_machine_hook(path, flags, caller);
    if (described >= 0)
        return described;
    if (!riffle_view_is_active())
        return RIFFLE_REAL(openat)(directory, path, flags, mode);
    int lazy = riffle_fortran_open_lazily(caller, path, flags);
    int file = lazy >= 0 ? lazy : (int)VIEW_CALL(openat, directory, path, flags, mode);
    riffle_usage_note_file(file, lazy >= 0 ? O_RDONLY : flags);
    return file;
}

#define OPEN(name, directory, ...)                                                                            \
    RIFFLE_EXPORT int name(__VA_ARGS__, int flags, ...)                                                       \
    {                                                                                                         \
        va_list rest;                                                                                         \
        va_start(rest, flags);                                                                                \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;         \
        va_end(rest);                                                                                         \
        return riffle_random_after_open(path,                                                                 \
                                        open_for(__builtin_return_address(0), directory, path, flags, mode)); \
    }                                                                                                         \
    RIFFLE_OTHER_NAME(name##64, name)                                                                         \
    RIFFLE_OTHER_NAME(__##name##_2, name)                                                                     \
    RIFFLE_OTHER_NAME(__##name##64_2, name)

OPEN(open, AT_FDCWD, const char *path)
OPEN(openat, directory, int directory, const char *path)

WITH_ACTUAL_PATH(FILE *, freopen, (const char *path, const char *mode, FILE *stream), (path, mode, stream))
RIFFLE_OTHER_NAME(freopen64, freopen)
WITH_ACTUAL_PATH(FILE *, setmntent, (const char *path, const char *mode), (path, mode))

RIFFLE_EXPORT nl_catd catopen(const char *path, int flags)
{
    riffle_call *call = strchr(path, '/') ? riffle_files_find(&path) : NULL;
    nl_catd catalogue = RIFFLE_REAL(catopen)(path, flags);
    riffle_call_close(call);
    return catalogue;
}

static int flags_of_mode(const char *mode)
{
    int access = strchr(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    return access | (mode[0] == 'w' ? O_CREAT | O_TRUNC : 0) | (mode[0] == 'a' ? O_CREAT | O_APPEND : 0) |
           (strchr(mode, 'x') ? O_EXCL : 0) | (strchr(mode, 'e') ? O_CLOEXEC : 0);
}

static FILE *open_stream(const void *caller, const char *path, const char *mode)
{
    int described = mode[0] == 'r' ? riffle_files_machine_hook(path, flags_of_mode(mode), caller) : -1;
    if (described >= 0)
        return fdopen(described, mode);
    /* Only libc can convert a stream's characters, or refuse a mode in its own way. */
    if (!riffle_view_is_active() || strchr(mode, ',') || !*mode || !strchr("rwa", *mode)) {
        riffle_call *call = riffle_files_find(&path);
        FILE *stream = RIFFLE_REAL(fopen)(path, mode);
        riffle_call_close(call);
        return stream;
    }
    int flags = flags_of_mode(mode), file = (int)VIEW_CALL(openat, AT_FDCWD, path, flags, DEFFILEMODE);
    riffle_usage_note_file(file, flags);
    if (file >= 0 && flags & O_APPEND && flags & O_WRONLY)
        RIFFLE_KERNEL(lseek, file, 0, SEEK_END);
    FILE *stream = file < 0 ? NULL : fdopen(file, mode);
    if (file >= 0 && !stream)
        RIFFLE_KERNEL(close, file);
    return stream;
}

RIFFLE_EXPORT FILE *fopen(const char *path, const char *mode)
{
    return riffle_random_after_fopen(path, open_stream(__builtin_return_address(0), path, mode),
                                     __builtin_return_address(0));
}
RIFFLE_OTHER_NAME(fopen64, fopen)

/* Its name leads to a file, where only the opening to read would not be trapped. */
static int open_shared_memory(const char *name, int flags, mode_t mode)
{
    name += strspn(name, "/");
    if (!*name || strchr(name, '/') || strlen(name) > NAME_MAX)
        return (int)riffle_files_result(-EINVAL);
    char path[sizeof RIFFLE_VIEW_SHARED_MEMORY + 1 + NAME_MAX];
    snprintf(path, sizeof path, RIFFLE_VIEW_SHARED_MEMORY "/%s", name);
    return (int)VIEW_CALL(open, path, flags | O_NOFOLLOW | O_CLOEXEC, mode);
}
STAND_IN(int, shm_open, (const char *name, int flags, mode_t mode), (name, flags, mode),
         open_shared_memory(name, flags, mode))

/* No other run sees these names, so they need not be random, and equal ones keep runs comparable. */
static int make_temporary(char *name, int suffix_length, int flags)
{
    static _Atomic uint32_t used;
    size_t end = strlen(name) - (size_t)suffix_length;
    if (end < TEMPLATE_LETTERS || end > strlen(name) ||
        strncmp(name + end - TEMPLATE_LETTERS, "XXXXXX", TEMPLATE_LETTERS) != 0)
        return (int)riffle_files_result(-EINVAL);
    for (;;) {
        for (uint32_t i = 1, number = used++; i <= TEMPLATE_LETTERS; i++, number /= 26)
            name[end - i] = (char)('a' + number % 26);
        int64_t made =
            flags == O_DIRECTORY
                ? VIEW_CALL(mkdir, name, S_IRWXU)
                : VIEW_CALL(open, name, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
        if (made >= 0 || errno != EEXIST)
            return (int)made;
    }
}

STAND_IN_64(int, mkstemp, (char *pattern), (pattern), make_temporary(pattern, 0, 0))
STAND_IN_64(int, mkostemp, (char *pattern, int flags), (pattern, flags), make_temporary(pattern, 0, flags))
STAND_IN_64(int, mkstemps, (char *pattern, int suffix), (pattern, suffix), make_temporary(pattern, suffix, 0))
STAND_IN_64(int, mkostemps, (char *pattern, int suffix, int flags), (pattern, suffix, flags),
            make_temporary(pattern, suffix, flags))
STAND_IN(char *, mkdtemp, (char *pattern), (pattern),
         make_temporary(pattern, 0, O_DIRECTORY) == 0 ? pattern : NULL)

/* The ways to open a file. libc's own calls to open never reach a preloaded library, so each needs its
 * stand-in. */
#include "interposer/preload/files/calls.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>

enum { MOST_LAZY_FILES = 1024, TEMPLATE_LETTERS = 6 };

static uint32_t intent_of(int flags)
{
    if (flags & O_CREAT && flags & O_EXCL)
        return RIFFLE_VIEW_CREATES;
    return (flags & O_NOFOLLOW ? 0 : RIFFLE_VIEW_FOLLOWS) | (flags & O_CREAT ? RIFFLE_VIEW_CREATES : 0) |
           ((flags & O_ACCMODE) != O_RDONLY ? RIFFLE_VIEW_CHANGES : 0) |
           (flags & O_TRUNC ? RIFFLE_VIEW_CHANGES | RIFFLE_VIEW_DISCARDS : 0);
}

static int open_in_view(int directory, const char *path, int flags, mode_t mode)
{
    riffle_view_entry entry;
    return riffle_view_redirect(&path, &entry, directory, intent_of(flags))
               ? openat(directory, path, flags, mode)
               : -1;
}

/* Fortran opens even its inputs for writing. They are opened for reading, and copied only if a write comes. */
static _Atomic ino_t lazy_files[MOST_LAZY_FILES];

static int open_lazily(const void *caller, const char *path, int flags)
{
    Dl_info library;
    if ((flags & (O_ACCMODE | O_TRUNC | O_APPEND | O_EXCL)) != O_RDWR || !dladdr(caller, &library) ||
        !strstr(library.dli_fname, "libgfortran"))
        return -1;
    riffle_view_entry entry;
    struct stat status;
    path = riffle_view_find(&entry, AT_FDCWD, path, RIFFLE_VIEW_FOLLOWS);
    if (!path || entry.is_own || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        access(path, W_OK) != 0)
        return -1;
    int file = open(path, O_RDONLY | (flags & O_CLOEXEC));
    if (file >= MOST_LAZY_FILES) {
        close(file);
        return -1;
    }
    if (file >= 0)
        lazy_files[file] = status.st_ino;
    return file;
}

static bool make_writable(int file)
{
    struct stat status;
    char link[64], path[PATH_MAX] = "";
    if (file < 0 || file >= MOST_LAZY_FILES || !lazy_files[file] || fstat(file, &status) != 0 ||
        status.st_ino != atomic_exchange(&lazy_files[file], 0))
        return false;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    int copy =
        readlink(link, path, sizeof path - 1) > 0 ? open_in_view(AT_FDCWD, path, O_RDWR | O_CLOEXEC, 0) : -1;
    if (copy < 0)
        return false;
    lseek(copy, lseek(file, 0, SEEK_CUR), SEEK_SET);
    dup3(copy, file, O_CLOEXEC);
    return close(copy) == 0;
}

RIFFLE_EXPORT ssize_t write(int file, const void *bytes, size_t size)
{
    ssize_t written = RIFFLE_REAL(write)(file, bytes, size);
    return written < 0 && errno == EBADF && make_writable(file) ? RIFFLE_REAL(write)(file, bytes, size)
                                                                : written;
}

RIFFLE_EXPORT int ftruncate(int file, off_t size)
{
    make_writable(file);
    return RIFFLE_REAL(ftruncate)(file, size);
}
RIFFLE_OTHER_NAME(ftruncate64, ftruncate)

static int open_for(const void *caller, int directory, const char *path, int flags, mode_t mode)
{
    if (!riffle_view_applies_to(caller))
        return RIFFLE_REAL(openat)(directory, path, flags, mode);
    int lazy = open_lazily(caller, path, flags);
    return lazy >= 0 ? lazy : open_in_view(directory, path, flags, mode);
}

#define OPEN(name, directory, ...)                                                                    \
    RIFFLE_EXPORT int name(__VA_ARGS__, int flags, ...)                                               \
    {                                                                                                 \
        va_list rest;                                                                                 \
        va_start(rest, flags);                                                                        \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                                                 \
        return open_for(__builtin_return_address(0), directory, path, flags, mode);                   \
    }                                                                                                 \
    RIFFLE_OTHER_NAME(name##64, name)

OPEN(open, AT_FDCWD, const char *path)
OPEN(openat, directory, int directory, const char *path)
RIFFLE_OTHER_NAME(__open_2, open)
RIFFLE_OTHER_NAME(__open64_2, open)
RIFFLE_OTHER_NAME(__openat_2, openat)
RIFFLE_OTHER_NAME(__openat64_2, openat)

RIFFLE_EXPORT int creat(const char *path, mode_t mode)
{
    return open_for(__builtin_return_address(0), AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
RIFFLE_OTHER_NAME(creat64, creat)

static uint32_t intent_of_mode(const char *mode)
{
    int flags = mode[0] == 'w' ? O_WRONLY | O_CREAT | O_TRUNC : mode[0] == 'a' ? O_WRONLY | O_CREAT : O_RDONLY;
    return intent_of(flags | (strchr(mode, '+') && !flags ? O_RDWR : 0) | (strchr(mode, 'x') ? O_EXCL : 0));
}

RIFFLE_EXPORT FILE *fopen(const char *path, const char *mode)
{
    riffle_view_entry entry;
    if (IN_VIEW && !riffle_view_redirect(&path, &entry, AT_FDCWD, intent_of_mode(mode)))
        return NULL;
    return RIFFLE_REAL(fopen)(path, mode);
}
RIFFLE_OTHER_NAME(fopen64, fopen)

RIFFLE_EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    riffle_view_entry entry;
    if (IN_VIEW && !riffle_view_redirect(&path, &entry, AT_FDCWD, intent_of_mode(mode)))
        return NULL;
    return RIFFLE_REAL(freopen)(path, mode, stream);
}
RIFFLE_OTHER_NAME(freopen64, freopen)

/* No other run sees these names, so they need not be random, and equal ones keep runs comparable. */
static int make_temporary(char *name, int suffix_length, int flags)
{
    static _Atomic uint32_t used;
    size_t end = strlen(name) - (size_t)suffix_length;
    if (end < TEMPLATE_LETTERS || end > strlen(name) ||
        strncmp(name + end - TEMPLATE_LETTERS, "XXXXXX", TEMPLATE_LETTERS) != 0) {
        errno = EINVAL;
        return -1;
    }
    for (;;) {
        for (uint32_t i = 1, number = used++; i <= TEMPLATE_LETTERS; i++, number /= 26)
            name[end - i] = (char)('a' + number % 26);
        riffle_view_entry entry;
        const char *path = riffle_view_find(&entry, AT_FDCWD, name, RIFFLE_VIEW_CREATES);
        int made = !path                  ? -1
                   : flags == O_DIRECTORY ? mkdir(path, 0700)
                                          : open(path, flags | O_RDWR | O_CREAT | O_EXCL, 0600);
        if (made >= 0 || errno != EEXIST)
            return made;
    }
}

#define TEMPORARY(name, parameters, arguments, suffix_length, flags)                  \
    RIFFLE_EXPORT int name parameters                                                 \
    {                                                                                 \
        return IN_VIEW ? make_temporary(pattern, suffix_length, (flags) & ~O_ACCMODE) \
                       : RIFFLE_REAL(name) arguments;                                 \
    }                                                                                 \
    RIFFLE_OTHER_NAME(name##64, name)

TEMPORARY(mkstemp, (char *pattern), (pattern), 0, 0)
TEMPORARY(mkostemp, (char *pattern, int flags), (pattern, flags), 0, flags)
TEMPORARY(mkstemps, (char *pattern, int suffix), (pattern, suffix), suffix, 0)
TEMPORARY(mkostemps, (char *pattern, int suffix, int flags), (pattern, suffix, flags), suffix, flags)

RIFFLE_EXPORT char *mkdtemp(char *pattern)
{
    if (!IN_VIEW)
        return RIFFLE_REAL(mkdtemp)(pattern);
    return make_temporary(pattern, 0, O_DIRECTORY) == 0 ? pattern : NULL;
}

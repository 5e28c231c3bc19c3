/* Preloaded into a compiler by `riffle cc --loops`. Where it opens a file that has been rewritten, it gets the
 * new text. Files are known by inode, since a header has many names. fopen is left alone, so gcc quotes the
 * user's own line. */
#include "interposer/compile/cc/compiler.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { LONGEST_SUBSTITUTE = 48 };

/* Two sources of one command may each have their own version of a header. This is the entry of the latest
 * opened. */
static const char *current_source;

static const char *substitute_for(char name[LONGEST_SUBSTITUTE], const char *path)
{
    const char *table = getenv(RIFFLE_SUBSTITUTES_VARIABLE), *source = NULL;
    struct stat status;
    if (!table || syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0)
        return path;
    for (char *entry = (char *)table, *rest; *entry; entry = rest + 1) {
        bool is_main = strtol(entry, &rest, 10);
        bool is_on_device = strtoull(rest, &rest, 10) == status.st_dev,
             is_same = strtoull(rest, &rest, 10) == status.st_ino && is_on_device;
        int64_t process = strtol(rest, &rest, 10), copy = strtol(rest, &rest, 10);
        if (*rest != ';')
            break;
        source = is_main ? entry : source;
        if (!is_same || (!is_main && source != current_source))
            continue;
        current_source = source;
        snprintf(name, LONGEST_SUBSTITUTE, "/proc/%" PRId64 "/fd/%" PRId64, process, copy);
        return copy < 0 ? path : name;
    }
    return path;
}

EXPORT int riffle_open(const char *path, int flags, ...) __asm__("open");
EXPORT int riffle_open64(const char *path, int flags, ...) __asm__("open64") __attribute__((alias("open")));
EXPORT int riffle_stat(const char *path, struct stat *status) __asm__("stat");
EXPORT int riffle_stat64(const char *path, struct stat *status) __asm__("stat64")
    __attribute__((alias("stat")));

int riffle_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char name[LONGEST_SUBSTITUTE];
    return (int)syscall(SYS_openat, AT_FDCWD,
                        (flags & O_ACCMODE) == O_RDONLY ? substitute_for(name, path) : path, flags, mode);
}

int riffle_stat(const char *path, struct stat *status)
{
    char name[LONGEST_SUBSTITUTE];
    return (int)syscall(SYS_newfstatat, AT_FDCWD, substitute_for(name, path), status, 0);
}

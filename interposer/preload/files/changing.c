/* The functions that make, remove or rename a name, or change a file without opening it. The guard would trap
 * them all, but not where a handler's mask has blocked its signal. stand_ins.c has those that are just their
 * system call. */
#include "interposer/preload/files/stand_ins.h"

#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

STAND_IN(int, mkfifo, (const char *path, mode_t mode), (path, mode), VIEW_CALL(mknod, path, mode | S_IFIFO))
STAND_IN(int, mkfifoat, (int at, const char *path, mode_t mode), (at, path, mode),
         VIEW_CALL(mknodat, at, path, mode | S_IFIFO))

STAND_IN(int, remove, (const char *path), (path),
         VIEW_CALL(unlink, path) == 0 ? 0
         : errno == EISDIR            ? VIEW_CALL(rmdir, path)
                                      : -1)

/* A link has no mode of its own. */
static int64_t change_mode(int at, const char *path, mode_t mode, int flags)
{
    struct stat status;
    if (flags & ~AT_SYMLINK_NOFOLLOW)
        return riffle_files_result(-EINVAL);
    if (flags && VIEW_CALL(newfstatat, at, path, &status, flags) == 0 && S_ISLNK(status.st_mode))
        return riffle_files_result(-EOPNOTSUPP);
    return VIEW_CALL(fchmodat, at, path, mode);
}

STAND_IN(int, lchmod, (const char *path, mode_t mode), (path, mode),
         change_mode(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW))
STAND_IN(int, fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags),
         change_mode(at, path, mode, flags))

static int64_t set_times_of_link(const char *path, const struct timeval times[2])
{
    struct timespec finer[2] = {0};
    for (uint32_t i = 0; times && i < 2; i++)
        TIMEVAL_TO_TIMESPEC(&times[i], &finer[i]);
    return VIEW_CALL(utimensat, AT_FDCWD, path, times ? finer : NULL, AT_SYMLINK_NOFOLLOW);
}

STAND_IN(int, lutimes, (const char *path, const struct timeval times[2]), (path, times),
         set_times_of_link(path, times))
STAND_IN(int, futimes, (int file, const struct timeval times[2]), (file, times),
         VIEW_CALL(futimesat, file, NULL, times))
STAND_IN(int, futimens, (int file, const struct timespec times[2]), (file, times),
         VIEW_CALL(utimensat, file, NULL, times))

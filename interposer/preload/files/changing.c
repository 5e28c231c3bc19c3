/* The functions that make, remove or rename a name, or change a file without opening it. The guard would trap
 * them all, but not where a handler's mask has blocked its signal. */
#include "interposer/preload/files/stand_ins.h"

#include <stdio.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

SAME_CALL(int, mkdir, (const char *path, mode_t mode), (path, mode))
SAME_CALL(int, mkdirat, (int at, const char *path, mode_t mode), (at, path, mode))
SAME_CALL(int, mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device))
SAME_CALL(int, mknodat, (int at, const char *path, mode_t mode, dev_t device), (at, path, mode, device))
STAND_IN(int, mkfifo, (const char *path, mode_t mode), (path, mode), VIEW_CALL(mknod, path, mode | S_IFIFO))
STAND_IN(int, mkfifoat, (int at, const char *path, mode_t mode), (at, path, mode),
         VIEW_CALL(mknodat, at, path, mode | S_IFIFO))
SAME_CALL(int, symlink, (const char *target, const char *path), (target, path))
SAME_CALL(int, symlinkat, (const char *target, int at, const char *path), (target, at, path))
SAME_CALL(int, link, (const char *from, const char *to), (from, to))
SAME_CALL(int, linkat, (int from_at, const char *from, int to_at, const char *to, int flags),
          (from_at, from, to_at, to, flags))

SAME_CALL(int, unlink, (const char *path), (path))
SAME_CALL(int, unlinkat, (int at, const char *path, int flags), (at, path, flags))
SAME_CALL(int, rmdir, (const char *path), (path))
STAND_IN(int, remove, (const char *path), (path),
         VIEW_CALL(unlink, path) == 0 ? 0
         : errno == EISDIR            ? VIEW_CALL(rmdir, path)
                                      : -1)
SAME_CALL(int, rename, (const char *from, const char *to), (from, to))
SAME_CALL(int, renameat, (int from_at, const char *from, int to_at, const char *to), (from_at, from, to_at, to))
SAME_CALL(int, renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags),
          (from_at, from, to_at, to, flags))

SAME_CALL_64(int, truncate, (const char *path, off_t size), (path, size))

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

SAME_CALL(int, chmod, (const char *path, mode_t mode), (path, mode))
SAME_CALL(int, fchmod, (int file, mode_t mode), (file, mode))
STAND_IN(int, lchmod, (const char *path, mode_t mode), (path, mode),
         change_mode(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW))
STAND_IN(int, fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags),
         change_mode(at, path, mode, flags))

SAME_CALL(int, chown, (const char *path, uid_t user, gid_t group), (path, user, group))
SAME_CALL(int, lchown, (const char *path, uid_t user, gid_t group), (path, user, group))
SAME_CALL(int, fchown, (int file, uid_t user, gid_t group), (file, user, group))
SAME_CALL(int, fchownat, (int at, const char *path, uid_t user, gid_t group, int flags),
          (at, path, user, group, flags))

static int64_t set_times_of_link(const char *path, const struct timeval times[2])
{
    struct timespec finer[2] = {0};
    for (uint32_t i = 0; times && i < 2; i++)
        TIMEVAL_TO_TIMESPEC(&times[i], &finer[i]);
    return VIEW_CALL(utimensat, AT_FDCWD, path, times ? finer : NULL, AT_SYMLINK_NOFOLLOW);
}

SAME_CALL(int, utime, (const char *path, const struct utimbuf *times), (path, times))
SAME_CALL(int, utimes, (const char *path, const struct timeval times[2]), (path, times))
SAME_CALL(int, futimesat, (int at, const char *path, const struct timeval times[2]), (at, path, times))
SAME_CALL(int, utimensat, (int at, const char *path, const struct timespec times[2], int flags),
          (at, path, times, flags))
STAND_IN(int, lutimes, (const char *path, const struct timeval times[2]), (path, times),
         set_times_of_link(path, times))
STAND_IN(int, futimes, (int file, const struct timeval times[2]), (file, times),
         VIEW_CALL(futimesat, file, NULL, times))
STAND_IN(int, futimens, (int file, const struct timespec times[2]), (file, times),
         VIEW_CALL(utimensat, file, NULL, times))

#define EXTENDED_ATTRIBUTES(prefix, type)                                                                      \
    SAME_CALL(int, prefix##setxattr, (type file, const char *name, const void *value, size_t size, int flags), \
              (file, name, value, size, flags))                                                                \
    SAME_CALL(int, prefix##removexattr, (type file, const char *name), (file, name))

EXTENDED_ATTRIBUTES(, const char *)
EXTENDED_ATTRIBUTES(l, const char *)
EXTENDED_ATTRIBUTES(f, int)

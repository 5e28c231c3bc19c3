/* The calls that make, remove or rename a name, or change a file without opening it. */
#include "interposer/preload/files/calls.h"

#include <dirent.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

enum { CHANGES = RIFFLE_VIEW_FOLLOWS | RIFFLE_VIEW_CHANGES };

WITH_PATH(int, mkdir, (const char *path, mode_t mode), (path, mode), AT_FDCWD, RIFFLE_VIEW_CREATES)
WITH_PATH(int, mkdirat, (int at, const char *path, mode_t mode), (at, path, mode), at, RIFFLE_VIEW_CREATES)
WITH_PATH(int, mkfifo, (const char *path, mode_t mode), (path, mode), AT_FDCWD, RIFFLE_VIEW_CREATES)
WITH_PATH(int, symlink, (const char *target, const char *path), (target, path), AT_FDCWD, RIFFLE_VIEW_CREATES)
WITH_PATH(int, symlinkat, (const char *target, int at, const char *path), (target, at, path), at,
          RIFFLE_VIEW_CREATES)
WITH_PATH(int, truncate, (const char *path, off_t size), (path, size), AT_FDCWD, CHANGES)
RIFFLE_OTHER_NAME(truncate64, truncate)

/* The user's directories are never copied, so a change to one's mode or times is left out. */
#define ATTRIBUTES(name, parameters, arguments, at, flags)                                         \
    RIFFLE_EXPORT int name parameters                                                              \
    {                                                                                              \
        riffle_view_entry entry;                                                                   \
        if (!IN_VIEW)                                                                              \
            return RIFFLE_REAL(name) arguments;                                                    \
        if (!riffle_view_redirect(&path, &entry, at,                                               \
                                  (flags)&AT_SYMLINK_NOFOLLOW ? RIFFLE_VIEW_CHANGES : CHANGES))    \
            return -1;                                                                             \
        return entry.is_users && !S_ISREG(entry.status.st_mode) ? 0 : RIFFLE_REAL(name) arguments; \
    }

ATTRIBUTES(chmod, (const char *path, mode_t mode), (path, mode), AT_FDCWD, 0)
ATTRIBUTES(fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags), at, flags)
ATTRIBUTES(chown, (const char *path, uid_t user, gid_t group), (path, user, group), AT_FDCWD, 0)
ATTRIBUTES(fchownat, (int at, const char *path, uid_t user, gid_t group, int flags),
           (at, path, user, group, flags), at, flags)
ATTRIBUTES(utime, (const char *path, const struct utimbuf *times), (path, times), AT_FDCWD, 0)
ATTRIBUTES(utimes, (const char *path, const struct timeval times[2]), (path, times), AT_FDCWD, 0)
ATTRIBUTES(utimensat, (int at, const char *path, const struct timespec times[2], int flags),
           (at, path, times, flags), at, flags)

ATTRIBUTES(setxattr, (const char *path, const char *name, const void *value, size_t size, int flags),
           (path, name, value, size, flags), AT_FDCWD, 0)
ATTRIBUTES(removexattr, (const char *path, const char *name), (path, name), AT_FDCWD, 0)
ATTRIBUTES(lchown, (const char *path, uid_t user, gid_t group), (path, user, group), AT_FDCWD,
           AT_SYMLINK_NOFOLLOW)

static int fail_with(int32_t error)
{
    errno = error;
    return -1;
}

static bool is_empty(const riffle_view_entry *entry)
{
    riffle_view_entry copy = *entry;
    const char *path = riffle_view_listing(&copy, copy.actual);
    DIR *listing = path ? opendir(path) : NULL;
    uint32_t names = 0;
    while (listing && names <= 2 && readdir(listing))
        names++;
    return listing && closedir(listing) == 0 && names <= 2;
}

/* Hides the user's entry and finds the run's own, if it has one. */
static const char *uncover(riffle_view_entry *entry)
{
    char seen[PATH_MAX];
    memcpy(seen, entry->seen, sizeof seen);
    riffle_view_hide(entry);
    return riffle_view_find(entry, AT_FDCWD, seen, RIFFLE_VIEW_CREATES);
}

int riffle_view_remove(int at, const char *path, int flags)
{
    riffle_view_entry entry;
    if (!riffle_view_redirect(&path, &entry, at, RIFFLE_VIEW_REMOVES))
        return -1;
    if (!entry.is_users)
        return unlinkat(at, path, flags);
    if (S_ISDIR(entry.status.st_mode) != (flags == AT_REMOVEDIR))
        return fail_with(flags ? ENOTDIR : EISDIR);
    if (flags && !is_empty(&entry))
        return fail_with(ENOTEMPTY);
    path = uncover(&entry);
    return !path ? -1 : entry.is_own ? unlinkat(at, path, flags) : 0;
}

RIFFLE_EXPORT int unlinkat(int at, const char *path, int flags)
{
    return IN_VIEW ? riffle_view_remove(at, path, flags) : RIFFLE_REAL(unlinkat)(at, path, flags);
}

RIFFLE_EXPORT int unlink(const char *path)
{
    return IN_VIEW ? riffle_view_remove(AT_FDCWD, path, 0) : RIFFLE_REAL(unlink)(path);
}

RIFFLE_EXPORT int rmdir(const char *path)
{
    return IN_VIEW ? riffle_view_remove(AT_FDCWD, path, AT_REMOVEDIR) : RIFFLE_REAL(rmdir)(path);
}

RIFFLE_EXPORT int remove(const char *path)
{
    if (!IN_VIEW)
        return RIFFLE_REAL(remove)(path);
    int status = riffle_view_remove(AT_FDCWD, path, 0);
    return status != 0 && errno == EISDIR ? riffle_view_remove(AT_FDCWD, path, AT_REMOVEDIR) : status;
}

/* One of the user's directories cannot move without a copy. EXDEV tells mv and its like to make one. */
static int rename_in_view(int from_at, const char *from, int to_at, const char *to, unsigned flags)
{
    riffle_view_entry source, target;
    if (!riffle_view_redirect(&from, &source, from_at, RIFFLE_VIEW_CHANGES | RIFFLE_VIEW_REMOVES) ||
        !riffle_view_redirect(&to, &target, to_at, RIFFLE_VIEW_CREATES | RIFFLE_VIEW_REMOVES))
        return -1;
    if (source.seen[0] && strcmp(source.seen, target.seen) == 0)
        return 0;
    if (flags & ~RENAME_NOREPLACE)
        return fail_with(EINVAL);
    if (source.is_users && (!source.is_own || S_ISDIR(source.status.st_mode)))
        return fail_with(EXDEV);
    if (target.is_users) {
        if (flags)
            return fail_with(EEXIST);
        if (S_ISDIR(target.status.st_mode) != S_ISDIR(source.status.st_mode))
            return fail_with(S_ISDIR(target.status.st_mode) ? EISDIR : ENOTDIR);
        if (S_ISDIR(target.status.st_mode) && !is_empty(&target))
            return fail_with(ENOTEMPTY);
        to = uncover(&target);
    }
    if (!to || renameat2(from_at, from, to_at, to, flags) != 0)
        return -1;
    riffle_view_hide(&source);
    return 0;
}

RIFFLE_EXPORT int renameat2(int from_at, const char *from, int to_at, const char *to, unsigned flags)
{
    return IN_VIEW ? rename_in_view(from_at, from, to_at, to, flags)
                   : RIFFLE_REAL(renameat2)(from_at, from, to_at, to, flags);
}

RIFFLE_EXPORT int renameat(int from_at, const char *from, int to_at, const char *to)
{
    return IN_VIEW ? rename_in_view(from_at, from, to_at, to, 0)
                   : RIFFLE_REAL(renameat)(from_at, from, to_at, to);
}

RIFFLE_EXPORT int rename(const char *from, const char *to)
{
    return IN_VIEW ? rename_in_view(AT_FDCWD, from, AT_FDCWD, to, 0) : RIFFLE_REAL(rename)(from, to);
}

/* A second name for one of the user's files would let the run write to it, so the link is to a copy. */
static int link_in_view(int from_at, const char *from, int to_at, const char *to, int flags)
{
    riffle_view_entry source, target;
    return riffle_view_redirect(&from, &source, from_at,
                                flags & AT_SYMLINK_FOLLOW ? CHANGES : RIFFLE_VIEW_CHANGES) &&
                   riffle_view_redirect(&to, &target, to_at, RIFFLE_VIEW_CREATES)
               ? linkat(from_at, from, to_at, to, flags)
               : -1;
}

RIFFLE_EXPORT int linkat(int from_at, const char *from, int to_at, const char *to, int flags)
{
    return IN_VIEW ? link_in_view(from_at, from, to_at, to, flags)
                   : RIFFLE_REAL(linkat)(from_at, from, to_at, to, flags);
}

RIFFLE_EXPORT int link(const char *from, const char *to)
{
    return IN_VIEW ? link_in_view(AT_FDCWD, from, AT_FDCWD, to, 0) : RIFFLE_REAL(link)(from, to);
}

/* The calls that look at a name, list a directory, or start a program that the run may have written. */
#include "interposer/preload/files/calls.h"

#include "interposer/preload/clock/waits.h"

#include <dirent.h>
#include <glob.h>
#include <spawn.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#define FOLLOWS_UNLESS(flags) ((flags)&AT_SYMLINK_NOFOLLOW ? 0 : RIFFLE_VIEW_FOLLOWS)

WITH_PATH(int, stat, (const char *path, struct stat *status), (path, status), AT_FDCWD, RIFFLE_VIEW_FOLLOWS)
WITH_PATH(int, lstat, (const char *path, struct stat *status), (path, status), AT_FDCWD, 0)
WITH_PATH(int, fstatat, (int at, const char *path, struct stat *status, int flags), (at, path, status, flags),
          at, FOLLOWS_UNLESS(flags))
WITH_PATH(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *status),
          (at, path, flags, mask, status), at, FOLLOWS_UNLESS(flags))
WITH_PATH(int, statfs, (const char *path, struct statfs *status), (path, status), AT_FDCWD, RIFFLE_VIEW_FOLLOWS)
RIFFLE_OTHER_NAME(stat64, stat)
RIFFLE_OTHER_NAME(lstat64, lstat)
RIFFLE_OTHER_NAME(fstatat64, fstatat)
RIFFLE_OTHER_NAME(statfs64, statfs)

/* What programs built before glibc 2.33 call instead. The first argument is the version of the structure. */
#define OLD_STAT(name, parameters, at, flags)                                             \
    RIFFLE_EXPORT int name parameters                                                     \
    {                                                                                     \
        riffle_view_entry entry;                                                          \
        (void)version;                                                                    \
        return IN_VIEW && !riffle_view_redirect(&path, &entry, at, FOLLOWS_UNLESS(flags)) \
                   ? -1                                                                   \
                   : fstatat(at, path, status, flags);                                    \
    }                                                                                     \
    RIFFLE_OTHER_NAME(name##64, name)

OLD_STAT(__xstat, (int version, const char *path, struct stat *status), AT_FDCWD, 0)
OLD_STAT(__lxstat, (int version, const char *path, struct stat *status), AT_FDCWD, AT_SYMLINK_NOFOLLOW)
OLD_STAT(__fxstatat, (int version, int at, const char *path, struct stat *status, int flags), at, flags)

WITH_PATH(int, access, (const char *path, int mode), (path, mode), AT_FDCWD, RIFFLE_VIEW_FOLLOWS)
WITH_PATH(int, euidaccess, (const char *path, int mode), (path, mode), AT_FDCWD, RIFFLE_VIEW_FOLLOWS)
RIFFLE_OTHER_NAME(eaccess, euidaccess)
WITH_PATH(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags), at,
          FOLLOWS_UNLESS(flags))
WITH_PATH(ssize_t, readlink, (const char *path, char *target, size_t size), (path, target, size), AT_FDCWD, 0)
WITH_PATH(ssize_t, readlinkat, (int at, const char *path, char *target, size_t size), (at, path, target, size),
          at, 0)
WITH_PATH(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size),
          (path, name, value, size), AT_FDCWD, RIFFLE_VIEW_FOLLOWS)
WITH_PATH(ssize_t, lgetxattr, (const char *path, const char *name, void *value, size_t size),
          (path, name, value, size), AT_FDCWD, 0)
WITH_PATH(ssize_t, listxattr, (const char *path, char *names, size_t size), (path, names, size), AT_FDCWD,
          RIFFLE_VIEW_FOLLOWS)
WITH_PATH(ssize_t, llistxattr, (const char *path, char *names, size_t size), (path, names, size), AT_FDCWD, 0)
WITH_PATH(int, chdir, (const char *path), (path), AT_FDCWD, RIFFLE_VIEW_FOLLOWS)

RIFFLE_EXPORT char *getcwd(char *buffer, size_t size)
{
    char path[PATH_MAX];
    if (!IN_VIEW || !RIFFLE_REAL(getcwd)(path, sizeof path))
        return RIFFLE_REAL(getcwd)(buffer, size);
    riffle_view_unmap(path);
    if ((buffer || size) && strlen(path) >= size) {
        errno = ERANGE;
        return NULL;
    }
    buffer = buffer ? buffer : malloc(size ? size : strlen(path) + 1);
    return buffer ? memcpy(buffer, path, strlen(path) + 1) : NULL;
}
RIFFLE_OTHER_NAME(__getcwd_chk, getcwd)

RIFFLE_EXPORT char *realpath(const char *path, char *resolved)
{
    riffle_view_entry entry;
    bool is_in_view = IN_VIEW;
    if (is_in_view && !riffle_view_redirect(&path, &entry, AT_FDCWD, RIFFLE_VIEW_FOLLOWS))
        return NULL;
    resolved = RIFFLE_REAL(realpath)(path, resolved);
    if (is_in_view && resolved)
        riffle_view_unmap(resolved);
    return resolved;
}
RIFFLE_OTHER_NAME(__realpath_chk, realpath)

static const char *listing_of(riffle_view_entry *entry, int at, const char *path)
{
    return riffle_view_listing(entry, riffle_view_find(entry, at, path, RIFFLE_VIEW_FOLLOWS));
}

static void *open_listing(const char *path)
{
    riffle_view_entry entry;
    path = listing_of(&entry, AT_FDCWD, path);
    return path ? opendir(path) : NULL;
}

RIFFLE_EXPORT DIR *opendir(const char *path)
{
    return IN_VIEW ? open_listing(path) : RIFFLE_REAL(opendir)(path);
}

RIFFLE_EXPORT DIR *fdopendir(int directory)
{
    riffle_view_entry entry;
    const char *path = IN_VIEW ? listing_of(&entry, directory, ".") : NULL;
    int listing = path && entry.is_own && entry.is_users ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (listing >= 0) {
        dup3(listing, directory, O_CLOEXEC);
        close(listing);
    }
    return RIFFLE_REAL(fdopendir)(directory);
}

RIFFLE_EXPORT int scandir(const char *path, struct dirent ***names, int (*keep)(const struct dirent *),
                          int (*order)(const struct dirent **, const struct dirent **))
{
    riffle_view_entry entry;
    path = IN_VIEW ? listing_of(&entry, AT_FDCWD, path) : path;
    return path ? RIFFLE_REAL(scandir)(path, names, keep, order) : -1;
}
RIFFLE_OTHER_NAME(scandir64, scandir)

static void close_listing(void *listing)
{
    closedir(listing);
}

static struct dirent *read_listing(void *listing)
{
    return readdir(listing);
}

RIFFLE_EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    if (IN_VIEW && !(flags & GLOB_ALTDIRFUNC)) {
        flags |= GLOB_ALTDIRFUNC;
        found->gl_opendir = open_listing;
        found->gl_readdir = read_listing;
        found->gl_closedir = close_listing;
        found->gl_stat = stat;
        found->gl_lstat = lstat;
    }
    return RIFFLE_REAL(glob)(pattern, flags, on_error, found);
}
RIFFLE_OTHER_NAME(glob64, glob)

/* A script learns its name from this path, so one of the user's keeps the path that was given. */
static const char *program_path(riffle_view_entry *entry, const char *path)
{
    const char *actual =
        strchr(path, '/') ? riffle_view_find(entry, AT_FDCWD, path, RIFFLE_VIEW_FOLLOWS) : NULL;
    return actual && (entry->is_own || access(path, F_OK) != 0) ? actual : path;
}

#define STARTER(name, parameters, arguments)                \
    RIFFLE_EXPORT int name parameters                       \
    {                                                       \
        riffle_view_entry entry;                            \
        if (riffle_affinity_restore)                        \
            riffle_affinity_restore();                      \
        path = IN_VIEW ? program_path(&entry, path) : path; \
        return RIFFLE_REAL(name) arguments;                 \
    }
#define SPAWNER(name)                                                                            \
    STARTER(name,                                                                                \
            (pid_t * child, const char *path, const posix_spawn_file_actions_t *actions,         \
             const posix_spawnattr_t *attributes, char *const words[], char *const variables[]), \
            (child, path, actions, attributes, words, variables))

STARTER(execv, (const char *path, char *const words[]), (path, words))
STARTER(execvp, (const char *path, char *const words[]), (path, words))
STARTER(execve, (const char *path, char *const words[], char *const variables[]), (path, words, variables))
SPAWNER(posix_spawn)
SPAWNER(posix_spawnp)

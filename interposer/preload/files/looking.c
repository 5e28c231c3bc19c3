/* The functions that look at a name. The guard cannot trap these, so a test checks the list against libc's
 * headers. stand_ins.c has those that are just their system call. */
#include "interposer/preload/files/stand_ins.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

STAND_IN_64(int, fstatat, (int at, const char *path, struct stat *status, int flags), (at, path, status, flags),
            VIEW_CALL(newfstatat, at, path, status, flags))

/* What programs built before glibc 2.33 call instead. The first argument is the version of the structure. */
#define OLD_STAT(name, parameters, modern)                 \
    RIFFLE_EXPORT int name(int version, SPREAD parameters) \
    {                                                      \
        (void)version;                                     \
        return modern;                                     \
    }                                                      \
    RIFFLE_OTHER_NAME(name##64, name)

OLD_STAT(__xstat, (const char *path, struct stat *status), stat(path, status))
OLD_STAT(__lxstat, (const char *path, struct stat *status), lstat(path, status))
OLD_STAT(__fxstat, (int file, struct stat *status), fstat(file, status))
OLD_STAT(__fxstatat, (int at, const char *path, struct stat *status, int flags),
         fstatat(at, path, status, flags))

/* The call that takes flags came with Linux 5.8. No process of a run gains another user's rights. */
static int64_t check_access(int at, const char *path, int mode, int flags)
{
    int64_t result = flags ? VIEW_CALL(faccessat2, at, path, mode, flags) : -1;
    return !flags || (result < 0 && errno == ENOSYS) ? VIEW_CALL(faccessat, at, path, mode) : result;
}

STAND_IN(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags),
         check_access(at, path, mode, flags))
STAND_IN(int, euidaccess, (const char *path, int mode), (path, mode),
         check_access(AT_FDCWD, path, mode, AT_EACCESS))
RIFFLE_OTHER_NAME(eaccess, euidaccess)

WITH_ACTUAL_PATH(int, statvfs, (const char *path, struct statvfs *status), (path, status))
RIFFLE_OTHER_NAME(statvfs64, statvfs)
WITH_ACTUAL_PATH(long, pathconf, (const char *path, int name), (path, name))

/* Copies a path as getcwd and realpath do. With no buffer, a size of 0 means as much as it takes. */
static char *give_path(char *buffer, size_t size, const char *path)
{
    if ((buffer || size) && strlen(path) >= size) {
        errno = size ? ERANGE : EINVAL;
        return NULL;
    }
    buffer = buffer ? buffer : malloc(size ? size : strlen(path) + 1);
    return buffer ? memcpy(buffer, path, strlen(path) + 1) : NULL;
}

/* As libc does, this needs no right to search the working directory. */
static int64_t find_from_root(riffle_entry *entry, const char *path)
{
    if (path[0] == '/') {
        RIFFLE_TRY(riffle_path_make(entry->given, "%s", path));
        return riffle_entry_find(entry, AT_FDCWD, RIFFLE_FOLLOWS);
    }
    if (!*path || riffle_entry_find_open(entry, AT_FDCWD) != 0 || !riffle_entry_has_name(entry))
        return -ENOENT;
    for (size_t dots; (dots = riffle_leading_dots(path)) > 0; path += dots + strspn(path + dots, "/"))
        if (dots == 2)
            riffle_path_go_up(entry->seen);
    RIFFLE_TRY(riffle_path_make(entry->given, "%s/%s", entry->seen, path));
    return riffle_entry_find(entry, AT_FDCWD, RIFFLE_FOLLOWS);
}

/* Returns false where libc's own answer is the right one. */
static bool resolve(char **answer, const char *path, char *buffer, size_t size)
{
    if (!path || !riffle_view_is_active() || !riffle_view_is_touched())
        return false;
    riffle_call *call = riffle_call_open((riffle_guest){0}, SYS_chdir, (int64_t[6]){(int64_t)path});
    int64_t status = call ? find_from_root(&call->first, path) : -ENOMEM;
    bool is_in_view = status != 0 || !call->first.is_outside;
    if (status == 0 && !riffle_entry_exists(&call->first))
        status = -ENOENT;
    if (is_in_view)
        *answer = riffle_files_result(status) == 0 && call
                      ? give_path(buffer, size, riffle_path_or_root(call->first.seen))
                      : NULL;
    riffle_call_close(call);
    return is_in_view;
}

RIFFLE_EXPORT char *getcwd(char *buffer, size_t size)
{
    char *answer;
    return resolve(&answer, ".", buffer, size) ? answer : RIFFLE_REAL(getcwd)(buffer, size);
}
RIFFLE_OTHER_NAME(__getcwd_chk, getcwd)

RIFFLE_EXPORT char *getwd(char *buffer)
{
    return getcwd(buffer, PATH_MAX);
}
RIFFLE_OTHER_NAME(__getwd_chk, getwd)

RIFFLE_EXPORT char *get_current_dir_name(void)
{
    const char *as_typed = getenv("PWD");
    struct stat here, there;
    bool is_right =
        as_typed && stat(".", &here) == 0 && stat(as_typed, &there) == 0 && riffle_is_same_file(&here, &there);
    return is_right ? strdup(as_typed) : getcwd(NULL, 0);
}

RIFFLE_EXPORT char *realpath(const char *path, char *buffer)
{
    char *answer;
    return resolve(&answer, path, buffer, buffer ? PATH_MAX : 0) ? answer : RIFFLE_REAL(realpath)(path, buffer);
}
RIFFLE_OTHER_NAME(__realpath_chk, realpath)

RIFFLE_EXPORT char *canonicalize_file_name(const char *path)
{
    return realpath(path, NULL);
}

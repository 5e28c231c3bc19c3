#include "interposer/preload/files/view.h"

#include "interposer/abi/record_format.h"
#include "interposer/preload/base/real.h"
#include "scheduler/philox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define LISTINGS "/listings/"

enum { MOST_LINKS = 40, NAME_DIGITS = 16 };

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static char root[PATH_MAX];

static void start(void)
{
    const char *folder = getenv(RIFFLE_VIEW_VARIABLE);
    snprintf(root, sizeof root, "%s", folder ? folder : "");
}

bool riffle_view_applies_to(const void *caller)
{
    if (riffle_is_infrastructure(caller))
        return false;
    pthread_once(&starting, start);
    return root[0];
}

static bool refuse(int32_t error)
{
    errno = error;
    return false;
}

__attribute__((format(printf, 2, 3))) static bool make_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int32_t length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return length < PATH_MAX || refuse(ENAMETOOLONG);
}

static bool own_path(char path[PATH_MAX], const char *seen)
{
    return make_path(path, "%s" RIFFLE_VIEW_FILES "%s", root, seen);
}

static bool marker_path(char path[PATH_MAX], const char *seen)
{
    uint64_t hash = 0;
    for (; *seen; seen++)
        hash = riffle_mix(hash, (uint8_t)*seen);
    return make_path(path, "%s/gone/%016" PRIx64, root, hash);
}

static uint64_t unique_name(void)
{
    static _Atomic uint32_t used;
    return (uint64_t)getpid() << 32 | used++;
}

static bool make_parents(char *path)
{
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool is_made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!is_made)
            return false;
    }
    return true;
}

static const char *after(const char *path, const char *start)
{
    return path && strncmp(path, start, strlen(start)) == 0 ? path + strlen(start) : NULL;
}

void riffle_view_unmap(char *path)
{
    const char *inside = after(path, root), *seen = after(inside, RIFFLE_VIEW_FILES);
    if (after(inside, LISTINGS))
        seen = strchr(after(inside, LISTINGS), '/');
    if (seen)
        memmove(path, *seen ? seen : "/", strlen(seen) + 1 + !*seen);
}

static bool is_hidden(const char *seen)
{
    char marker[PATH_MAX];
    return marker_path(marker, seen) && access(marker, F_OK) == 0;
}

/* A directory that both hold is the user's, so that it keeps its identity when the run first writes in it. */
static bool look_up(riffle_view_entry *entry)
{
    struct stat users;
    const char *seen = entry->seen[0] ? entry->seen : "/";
    if (!own_path(entry->actual, entry->seen))
        return false;
    entry->is_own = lstat(entry->actual, &entry->status) == 0;
    entry->is_users = lstat(seen, &users) == 0;
    if (!entry->is_own && !entry->is_users)
        return errno == ENOENT || errno == ENOTDIR;
    entry->is_users = entry->is_users && !is_hidden(entry->seen);
    if (entry->is_users && (!entry->is_own || S_ISDIR(users.st_mode))) {
        entry->status = users;
        make_path(entry->actual, "%s", seen);
    }
    return true;
}

static bool is_system_path(const char *seen)
{
    return after(seen, "/proc/") || after(seen, "/sys/") || (after(seen, "/dev/") && !after(seen, "/dev/shm"));
}

static bool start_at(char seen[PATH_MAX], int32_t directory)
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%" PRId32, directory);
    ssize_t length = directory == AT_FDCWD ? (getcwd(seen, PATH_MAX) ? (ssize_t)strlen(seen) : -1)
                                           : readlink(link, seen, PATH_MAX - 1);
    if (length < 0)
        return refuse(directory == AT_FDCWD ? errno : EBADF);
    seen[length] = '\0';
    riffle_view_unmap(seen);
    if (!seen[1])
        seen[0] = '\0';
    return true;
}

static void go_up(char *seen)
{
    char *slash = strrchr(seen, '/');
    if (slash)
        *slash = '\0';
}

/* Puts the link's target before the rest of the path. */
static bool expand_link(char pending[PATH_MAX], riffle_view_entry *entry, const char *rest)
{
    char target[PATH_MAX];
    ssize_t length = readlink(entry->actual, target, sizeof target);
    if (length < 0 || !make_path(entry->actual, "%.*s%s", (int32_t)length, target, rest))
        return false;
    go_up(entry->seen);
    if (target[0] == '/')
        entry->seen[0] = '\0';
    return make_path(pending, "%s", entry->actual);
}

/* Resolves the path as the kernel would, but through both layers. Stops early at a device or at /proc. */
static bool walk(riffle_view_entry *entry, int32_t directory, const char *path, bool follows)
{
    char pending[PATH_MAX];
    if (!make_path(pending, "%s", path) || (path[0] != '/' && !start_at(entry->seen, directory)))
        return false;
    riffle_view_unmap(pending);
    uint32_t links = 0;
    for (const char *rest = pending;;) {
        const char *name = rest + strspn(rest, "/");
        size_t length = strcspn(name, "/"), used = strlen(entry->seen);
        rest = name + length;
        if (used + 1 + length >= PATH_MAX)
            return refuse(ENAMETOOLONG);
        if (length == 2 && after(name, ".."))
            go_up(entry->seen);
        else if (length > 1 || (length == 1 && *name != '.'))
            snprintf(entry->seen + used, PATH_MAX - used, "/%.*s", (int32_t)length, name);
        if (is_system_path(entry->seen))
            return true;
        if (!look_up(entry))
            return false;
        bool is_last = !rest[strspn(rest, "/")];
        if (!entry->is_own && !entry->is_users)
            return is_last || refuse(ENOENT);
        if (S_ISLNK(entry->status.st_mode) && (*rest || follows)) {
            if (++links > MOST_LINKS)
                return refuse(ELOOP);
            if (!expand_link(pending, entry, rest))
                return false;
            rest = pending;
        } else if (*rest && !S_ISDIR(entry->status.st_mode)) {
            return refuse(ENOTDIR);
        } else if (is_last) {
            return true;
        }
    }
}

static bool copy_contents(const char *to, const riffle_view_entry *entry, bool discards)
{
    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->status.st_mode & 07777);
    int original = discards ? -1 : open(entry->seen, O_RDONLY | O_CLOEXEC);
    ssize_t copied = 0;
    /* The first shares blocks where the file system can. The second works between file systems. */
    while (!discards && (copied = copy_file_range(original, NULL, copy, NULL, INT32_MAX, 0)) > 0)
        continue;
    while (copied != 0 && (copied = sendfile(copy, original, NULL, INT32_MAX)) > 0)
        continue;
    /* The same time tells the sweep that the run never wrote to its copy. */
    bool is_copied =
        copy >= 0 && copied == 0 &&
        (discards || futimens(copy, (struct timespec[]){entry->status.st_atim, entry->status.st_mtim}) == 0);
    close(original);
    close(copy);
    return is_copied;
}

/* The copy appears whole, and where two threads make one, the first stands. */
static bool copy_up(riffle_view_entry *entry, bool discards)
{
    char other[PATH_MAX] = "";
    if (S_ISLNK(entry->status.st_mode))
        return readlink(entry->seen, other, sizeof other - 1) > 0 && symlink(other, entry->actual) == 0;
    if (!make_path(other, "%s/%016" PRIx64, root, unique_name()) || !copy_contents(other, entry, discards))
        return false;
    return link(other, entry->actual) == 0 || errno == EEXIST ? unlink(other) == 0
                                                              : rename(other, entry->actual) == 0;
}

/* What the user may not change, the run may not either. */
static bool may_change_parent(const riffle_view_entry *entry)
{
    char parent[PATH_MAX];
    make_path(parent, "%s", entry->seen);
    go_up(parent);
    return faccessat(AT_FDCWD, parent[0] ? parent : "/", W_OK, AT_EACCESS) == 0 || errno == ENOENT ||
           errno == ENOTDIR;
}

static bool prepare(riffle_view_entry *entry, uint32_t intent)
{
    if (entry->is_own)
        return true;
    if (!entry->is_users)
        return intent & RIFFLE_VIEW_CREATES ? may_change_parent(entry) && make_parents(entry->actual)
                                            : refuse(ENOENT);
    if (intent & RIFFLE_VIEW_REMOVES && !may_change_parent(entry))
        return false;
    if (!(intent & RIFFLE_VIEW_CHANGES) || !(S_ISREG(entry->status.st_mode) || S_ISLNK(entry->status.st_mode)))
        return true;
    if (!(intent & RIFFLE_VIEW_REMOVES) && S_ISREG(entry->status.st_mode) &&
        faccessat(AT_FDCWD, entry->seen, W_OK, AT_EACCESS) != 0)
        return false;
    entry->is_own = own_path(entry->actual, entry->seen) && make_parents(entry->actual) &&
                    copy_up(entry, intent & RIFFLE_VIEW_DISCARDS);
    return entry->is_own;
}

static bool is_untouched(void)
{
    static atomic_bool was_touched;
    if (!was_touched && access(root, F_OK) == 0)
        was_touched = true;
    return !was_touched;
}

const char *riffle_view_find(riffle_view_entry *entry, int32_t directory, const char *path, uint32_t intent)
{
    int callers_errno = errno;
    entry->seen[0] = '\0';
    entry->is_own = entry->is_users = false;
    bool passes = !path || !*path || (!(intent & ~RIFFLE_VIEW_FOLLOWS) && is_untouched());
    if (!passes && !walk(entry, directory, path, intent & RIFFLE_VIEW_FOLLOWS))
        return NULL;
    if (passes || is_system_path(entry->seen))
        entry->seen[0] = '\0';
    else if (!prepare(entry, intent))
        return NULL;
    errno = callers_errno;
    return entry->seen[0] ? entry->actual : path;
}

void riffle_view_hide(const riffle_view_entry *entry)
{
    char path[PATH_MAX];
    /* Its directory must count as changed, for listings. */
    if (entry->is_users && own_path(path, entry->seen) && make_parents(path) &&
        marker_path(path, entry->seen) && make_parents(path))
        mkdir(path, 0777);
}

static void add_stand_ins(int listing, const char *source, const char *hidden_below)
{
    DIR *names = opendir(source);
    for (const struct dirent *item; names && (item = readdir(names));) {
        char seen[PATH_MAX];
        struct stat status;
        if ((hidden_below && make_path(seen, "%s/%s", hidden_below, item->d_name) && is_hidden(seen)) ||
            fstatat(dirfd(names), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            mkdirat(listing, item->d_name, 0777);
        else if (!S_ISLNK(status.st_mode) || symlinkat(".", listing, item->d_name) != 0)
            close(openat(listing, item->d_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
    if (names)
        closedir(names);
}

const char *riffle_view_listing(riffle_view_entry *entry, const char *actual)
{
    if (!actual || !entry->seen[0] || !entry->is_own || !entry->is_users || !S_ISDIR(entry->status.st_mode))
        return actual;
    int callers_errno = errno;
    char own[PATH_MAX];
    if (!own_path(own, entry->seen) ||
        !make_path(entry->actual, "%s" LISTINGS "%0*" PRIx64 "%s/", root, NAME_DIGITS, unique_name(),
                   entry->seen) ||
        !make_parents(entry->actual))
        return NULL;
    int listing = open(entry->actual, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    add_stand_ins(listing, own, NULL);
    add_stand_ins(listing, entry->seen, entry->seen);
    close(listing);
    errno = callers_errno;
    return entry->actual;
}

#include "interposer/preload/files/view/entry.h"

#include "interposer/preload/base/record.h"

#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };
#define REMOVED "removed"
#define MOVED "moved"

static bool is_missing(int64_t status)
{
    return status == -ENOENT || status == -ENOTDIR;
}

static const char *mark_of(riffle_entry *entry)
{
    return riffle_view_mark_path(entry->spare, RIFFLE_VIEW_MARKS, entry->seen);
}

static int64_t look_in_users_layer(riffle_entry *entry, bool may_be_marked)
{
    struct stat users, mark;
    int64_t status = riffle_lstat(entry->seen, &users);
    if (status != 0)
        return is_missing(status) || entry->is_own ? 0 : status;
    bool is_marked = may_be_marked && riffle_lstat(mark_of(entry), &mark) == 0;
    entry->has_attributes = is_marked && S_ISDIR(mark.st_mode);
    entry->is_users = !is_marked || entry->has_attributes;
    entry->is_diverted |= is_marked;
    if (entry->is_users && (!entry->is_own || S_ISDIR(users.st_mode))) {
        entry->status = users;
        riffle_path_make(entry->actual, "%s", riffle_path_or_root(entry->seen));
    }
    return 0;
}

/* A layer that lacks a directory has nothing below it, and a name is marked only in a directory that the own
 * layer has. That spares most lookups. */
static int64_t look_up(riffle_entry *entry)
{
    bool may_be_own = entry->parent_is_own || strcmp(entry->seen, RIFFLE_VIEW_SHARED_MEMORY) == 0;
    int64_t status = riffle_view_own_path(entry->actual, entry->seen);
    if (status == 0)
        status = may_be_own ? riffle_lstat(entry->actual, &entry->status) : -ENOENT;
    entry->is_own = status == 0;
    entry->is_users = entry->has_attributes = false;
    if (status != 0 && !is_missing(status))
        return status;
    status = entry->parent_is_users ? look_in_users_layer(entry, may_be_own) : 0;
    entry->is_diverted |= entry->is_own && !(entry->is_users && S_ISDIR(entry->status.st_mode));
    return status;
}

static int64_t look_up_alone(riffle_entry *entry)
{
    entry->parent_is_own = entry->parent_is_users = true;
    entry->parent_has_attributes = false;
    return look_up(entry);
}

static int64_t descend(riffle_entry *entry, const char *name, size_t length)
{
    size_t used = strlen(entry->seen);
    if (length > NAME_MAX || used + 1 + length >= PATH_MAX)
        return -ENAMETOOLONG;
    entry->parent_is_own = entry->is_own;
    entry->parent_is_users = entry->is_users;
    entry->parent_has_attributes = entry->has_attributes;
    entry->seen[used] = '/';
    memcpy(entry->seen + used + 1, name, length);
    entry->seen[used + 1 + length] = '\0';
    return look_up(entry);
}

static void reset(riffle_entry *entry)
{
    entry->seen[0] = '\0';
    entry->is_own = entry->is_users = entry->has_attributes = false;
    entry->is_outside = entry->is_diverted = entry->ends_in_slash = entry->ends_in_dots = false;
}

static bool is_outside(const char *seen)
{
    return riffle_path_below(seen, "/proc") || riffle_path_below(seen, "/sys") || riffle_view_is_exempt(seen);
}

/* Reads a link in /proc. False where its target names no file, or another one, as "pipe:[7]" does. */
static bool read_name_of_open_file(char target[PATH_MAX], const char *link)
{
    struct stat open_file, named;
    return riffle_readlink(target, link) > 0 && target[0] == '/' &&
           RIFFLE_KERNEL(stat, link, &open_file) == 0 && riffle_lstat(target, &named) == 0 &&
           riffle_is_same_file(&open_file, &named);
}

/* A descriptor or a working directory follows a file that is renamed, but the user's file has stayed behind. */
static void report_if_moved(riffle_entry *entry)
{
    riffle_view_mark_path(entry->actual, RIFFLE_VIEW_MARKS, entry->seen);
    if (riffle_readlink(entry->spare, entry->actual) > 0 && strcmp(entry->spare, MOVED) == 0)
        riffle_record_say(
            RIFFLE_CHUNK_GAP,
            "the use of '%s', which the run renamed while it was open: the private view cannot follow "
            "that; open it after the rename",
            entry->seen);
}

int64_t riffle_entry_find_open(riffle_entry *entry, int32_t file)
{
    char link[RIFFLE_PROC_PATH_SIZE];
    reset(entry);
    riffle_guest_file_link(link, entry->guest, file);
    bool is_named = file == AT_FDCWD && !entry->guest.thread
                        ? RIFFLE_KERNEL(getcwd, entry->seen, PATH_MAX) > 0 && entry->seen[0] == '/'
                        : read_name_of_open_file(entry->seen, link);
    bool is_own = is_named && riffle_view_unmap(entry->seen);
    if (!is_named || (!is_own && is_outside(entry->seen))) {
        entry->is_outside = true;
        entry->seen[0] = is_named ? '/' : '\0';
        riffle_path_make(entry->actual, "%s", link);
        return RIFFLE_KERNEL(stat, link, &entry->status) == 0 ? 0 : -EBADF;
    }
    if (!entry->seen[1])
        entry->seen[0] = '\0';
    entry->parent_is_own = true;
    entry->parent_is_users = !is_own;
    int64_t status = look_up(entry);
    if (!is_own && !entry->is_users) {
        entry->is_own = false;
        report_if_moved(entry);
    }
    return status;
}

/* Goes on from the root with `start`, and then `*rest`, which lies in `given` before and after. */
static int64_t restart(riffle_entry *entry, const char *start, const char **rest)
{
    size_t length = strlen(start), left = strlen(*rest);
    if (length + left >= PATH_MAX)
        return -ENAMETOOLONG;
    memmove(entry->given + length, *rest, left + 1);
    *rest = memcpy(entry->given, start, length);
    entry->seen[0] = '\0';
    return look_up_alone(entry);
}

/* Leaves in `spare` the absolute path that the link leads to, or nothing for an open file with no name. */
static int64_t read_link(riffle_entry *entry, bool is_open_file)
{
    riffle_guest guest = entry->guest;
    if (guest.thread && strcmp(entry->seen, "/proc/self") == 0)
        return riffle_path_make(entry->spare, "/proc/%d", guest.process);
    if (guest.thread && strcmp(entry->seen, "/proc/thread-self") == 0)
        return riffle_path_make(entry->spare, "/proc/%d", guest.thread);
    if (is_open_file && !read_name_of_open_file(entry->spare, entry->actual))
        return riffle_path_make(entry->spare, "%s", "");
    int64_t length = is_open_file ? 0 : riffle_readlink(entry->spare, entry->actual);
    if (length < 0)
        return length;
    if (entry->spare[0] == '/') {
        entry->is_diverted |= riffle_view_unmap(entry->spare);
        return 0;
    }
    riffle_path_go_up(entry->seen);
    RIFFLE_TRY(riffle_path_make(entry->actual, "%s/%s", entry->seen, entry->spare));
    return riffle_path_make(entry->spare, "%s", entry->actual);
}

static int64_t stop_outside(riffle_entry *entry, const char *rest)
{
    entry->is_outside = true;
    return riffle_path_make(entry->actual, "%s%s", entry->seen, rest);
}

static int64_t begin(riffle_entry *entry, int32_t directory)
{
    if (entry->given[0] == '/') {
        entry->is_diverted = riffle_view_unmap(entry->given);
        return look_up_alone(entry);
    }
    RIFFLE_TRY(riffle_entry_find_open(entry, directory));
    if (!S_ISDIR(entry->status.st_mode))
        return -ENOTDIR;
    if (!riffle_entry_has_name(entry))
        return -ENOENT;
    entry->is_users |= entry->is_outside;
    entry->is_outside = false;
    return 0;
}

int64_t riffle_entry_check_access(riffle_entry *entry, int32_t mode)
{
    return RIFFLE_KERNEL(access, entry->has_attributes ? mark_of(entry) : entry->actual, mode);
}

static bool has_no_name(const char *path)
{
    return !path[strspn(path, "/")];
}

static bool is_link_to_follow(const riffle_entry *entry, riffle_last_link last_link, const char *rest)
{
    if (!riffle_entry_exists(entry) || !S_ISLNK(entry->status.st_mode))
        return false;
    return !has_no_name(rest) || last_link < RIFFLE_STOPS_AT_LINK ||
           (last_link == RIFFLE_STOPS_AT_LINK && *rest);
}

/* Goes from a directory to the first name in `*rest`, and leaves in that what is still to find. */
static int64_t step(riffle_entry *entry, const char **rest)
{
    if (!riffle_entry_exists(entry))
        return -ENOENT;
    if (!S_ISDIR(entry->status.st_mode))
        return -ENOTDIR;
    const char *name = *rest + strspn(*rest, "/");
    size_t length = strcspn(name, "/");
    *rest = name + length;
    bool is_dots = riffle_leading_dots(name) > 0;
    /* Looking a name up makes the kernel check that, but dots are never looked up. */
    if ((is_dots || entry->has_attributes) && riffle_entry_check_access(entry, X_OK) == -EACCES)
        return -EACCES;
    entry->ends_in_dots |= is_dots && has_no_name(*rest);
    entry->ends_in_slash = **rest && has_no_name(*rest);
    if (!is_dots)
        return descend(entry, name, length);
    if (length == 1)
        return 0;
    riffle_path_go_up(entry->seen);
    return restart(entry, entry->seen, rest);
}

int64_t riffle_entry_find(riffle_entry *entry, int32_t directory, riffle_last_link last_link)
{
    reset(entry);
    RIFFLE_TRY(entry->given[0] ? begin(entry, directory) : -ENOENT);
    uint32_t links = 0;
    for (const char *rest = entry->given; !has_no_name(rest);) {
        RIFFLE_TRY(step(entry, &rest));
        if (!is_link_to_follow(entry, last_link, rest))
            continue;
        const char *in_proc = riffle_path_below(entry->seen, "/proc");
        bool is_open_file = in_proc && strchr(in_proc + 1, '/');
        if (is_open_file && !*rest && last_link == RIFFLE_FOLLOWS_TO_READ)
            return stop_outside(entry, rest);
        RIFFLE_TRY(++links > MOST_LINKS ? -ELOOP : read_link(entry, is_open_file));
        if (!entry->spare[0])
            return *rest ? -ENOENT : stop_outside(entry, rest);
        RIFFLE_TRY(restart(entry, entry->spare, &rest));
    }
    if (is_outside(entry->seen))
        return stop_outside(entry, entry->ends_in_slash ? "/" : "");
    return last_link != RIFFLE_NAMES_LINK_ITSELF && riffle_entry_has_wrong_slash(entry) ? -ENOTDIR : 0;
}

int64_t riffle_entry_find_child(riffle_entry *child, const riffle_entry *parent, const char *name)
{
    reset(child);
    child->guest = parent->guest;
    child->is_own = parent->is_own;
    child->is_users = parent->is_users;
    riffle_path_make(child->seen, "%s", parent->seen);
    return descend(child, name, strlen(name));
}

int64_t riffle_entry_make_room(riffle_entry *entry)
{
    if (!entry->parent_is_users)
        return 0;
    riffle_path_make(entry->given, "%s", entry->seen);
    riffle_path_go_up(entry->given);
    const char *parent = entry->parent_has_attributes
                             ? riffle_view_mark_path(entry->spare, RIFFLE_VIEW_MARKS, entry->given)
                             : riffle_path_or_root(entry->given);
    RIFFLE_TRY(RIFFLE_KERNEL(access, parent, W_OK));
    if (entry->parent_is_own)
        return 0;
    riffle_view_own_path(entry->spare, entry->seen);
    return riffle_view_make_parents(entry->spare);
}

int64_t riffle_entry_hide(riffle_entry *entry, bool has_moved)
{
    if (!entry->is_users)
        return 0;
    if (entry->has_attributes)
        RIFFLE_KERNEL(rmdir, mark_of(entry));
    entry->is_users = entry->has_attributes = false;
    riffle_view_own_path(entry->actual, entry->seen);
    int64_t status =
        riffle_view_add_mark(entry->spare, RIFFLE_VIEW_MARKS, entry->seen, has_moved ? MOVED : REMOVED);
    return status == -EEXIST ? -ENOENT : status;
}

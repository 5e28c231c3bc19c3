#include "interposer/preload/files/view/handlers.h"

#include "interposer/preload/base/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Copying less costs about as much as starting a process. */
enum { SMALLEST_HOLLOW_FILE = 1 << 20 };

void riffle_copy_status(const char *path, const struct stat *original)
{
    RIFFLE_KERNEL(lchown, path, original->st_uid, original->st_gid);
    if (!S_ISLNK(original->st_mode))
        RIFFLE_KERNEL(chmod, path, original->st_mode & ALLPERMS);
    struct timespec times[] = {original->st_atim, original->st_mtim};
    RIFFLE_KERNEL(utimensat, AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

static void identity_path(char path[PATH_MAX], const struct stat *copy)
{
    riffle_path_make(path, "%s/identities/%" PRIx64 "-%" PRIx64, riffle_view_folder(), (uint64_t)copy->st_dev,
                     (uint64_t)copy->st_ino);
}

/* A later file may get the inode of a copy that was removed, and so a vanished original's identity. */
void riffle_copy_note_identity(char spare[PATH_MAX], const char *copy, const struct stat *original)
{
    struct stat status;
    char text[40];
    if (riffle_lstat(copy, &status) != 0)
        return;
    snprintf(text, sizeof text, "%" PRIx64 " %" PRIx64, (uint64_t)original->st_dev, (uint64_t)original->st_ino);
    identity_path(spare, &status);
    riffle_view_make_parents(spare);
    RIFFLE_KERNEL(unlink, spare);
    RIFFLE_KERNEL(symlink, text, spare);
}

void riffle_copy_show_identity(struct stat *status, char spare[PATH_MAX])
{
    if (status->st_ctime < riffle_view_shared_state()->began / 1000000000 || !riffle_view_is_touched())
        return;
    identity_path(spare, status);
    if (riffle_readlink(spare, spare) > 0) {
        char *rest;
        status->st_dev = strtoull(spare, &rest, 16);
        status->st_ino = strtoull(rest, NULL, 16);
    }
}

/* Writes the original over the start of the copy. */
static int64_t copy_bytes(int64_t copy, const char *path)
{
    int64_t original = RIFFLE_KERNEL(open, path, O_RDONLY | O_CLOEXEC), copied = original;
    /* The first shares blocks where the file system can. The second works between file systems. */
    while (original >= 0 && (copied = riffle_kernel_call(SYS_copy_file_range,
                                                         (int64_t[]){original, 0, copy, 0, INT32_MAX, 0})) > 0)
        continue;
    while (original >= 0 && copied != 0 &&
           (copied = RIFFLE_KERNEL(sendfile, copy, original, NULL, INT32_MAX)) > 0)
        continue;
    RIFFLE_KERNEL(close, original);
    return copied;
}

static void copy_extended_attributes(int64_t copy, riffle_entry *entry)
{
    enum { HALF = PATH_MAX / 2 };
    char *names = entry->given, *value = names + HALF;
    int64_t size = RIFFLE_KERNEL(llistxattr, entry->seen, names, HALF);
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        int64_t length = RIFFLE_KERNEL(lgetxattr, entry->seen, name, value, HALF);
        if (length >= 0)
            RIFFLE_KERNEL(fsetxattr, copy, name, value, length, 0);
    }
}

static int64_t make_copy(const char *path, riffle_entry *entry, riffle_contents contents)
{
    const struct stat *original = &entry->status;
    if (S_ISLNK(original->st_mode))
        return riffle_readlink(entry->given, entry->seen) < 0 ? -ENOENT
                                                              : RIFFLE_KERNEL(symlink, entry->given, path);
    if (!S_ISREG(original->st_mode))
        return RIFFLE_KERNEL(mknod, path, original->st_mode, original->st_rdev);
    int64_t copy = RIFFLE_KERNEL(open, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy < 0)
        return copy;
    int64_t status = contents == RIFFLE_WHOLE_CONTENTS ? copy_bytes(copy, entry->seen) : 0;
    if (contents == RIFFLE_CONTENTS_LATER)
        status = RIFFLE_KERNEL(ftruncate, copy, original->st_size);
    copy_extended_attributes(copy, entry);
    RIFFLE_KERNEL(close, copy);
    return status;
}

/* A copy is made once for all the hard links of a file, and waits under as many numbered names. Each link takes
 * one when the run first meets it, so they stay one file, with the right count. */
static void waiting_path(char path[PATH_MAX], const riffle_entry *entry, uint64_t number)
{
    riffle_path_make(path, "%s/waiting/%" PRIx64 "-%" PRIx64 "-%" PRIu64, riffle_view_folder_for(entry->seen),
                     (uint64_t)entry->status.st_dev, (uint64_t)entry->status.st_ino, number);
}

static bool is_waiting(riffle_entry *entry)
{
    struct stat status;
    waiting_path(entry->spare, entry, 0);
    return riffle_lstat(entry->spare, &status) == 0;
}

static int64_t make_waiting_copy(riffle_entry *entry, riffle_contents contents)
{
    waiting_path(entry->spare, entry, 0);
    RIFFLE_TRY(riffle_view_make_parents(entry->spare));
    int64_t status = make_copy(entry->spare, entry, contents);
    riffle_copy_status(entry->spare, &entry->status);
    riffle_copy_note_identity(entry->given, entry->spare, &entry->status);
    for (uint64_t number = 1; status == 0 && number < entry->status.st_nlink; number++) {
        waiting_path(entry->given, entry, number);
        status = RIFFLE_KERNEL(link, entry->spare, entry->given);
    }
    if (status != 0)
        RIFFLE_KERNEL(unlink, entry->spare);
    return status;
}

static int64_t take_waiting_copy(riffle_entry *entry)
{
    int64_t status = -ENOENT;
    for (uint64_t number = entry->status.st_nlink; status == -ENOENT && number-- > 0;) {
        waiting_path(entry->spare, entry, number);
        status = RIFFLE_KERNEL(rename, entry->spare, entry->actual);
    }
    return status;
}

static void reopen(int32_t file, const char *copy)
{
    int64_t flags = RIFFLE_KERNEL(fcntl, file, F_GETFL);
    int64_t fresh = RIFFLE_KERNEL(open, copy, (flags & (O_ACCMODE | O_PATH | O_NONBLOCK)) | O_CLOEXEC);
    if (fresh < 0)
        return;
    RIFFLE_KERNEL(lseek, fresh, RIFFLE_KERNEL(lseek, file, 0, SEEK_CUR), SEEK_SET);
    RIFFLE_KERNEL(dup3, fresh, file, RIFFLE_KERNEL(fcntl, file, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
    RIFFLE_KERNEL(close, fresh);
}

/* Whether the guest has the original open to read. With `copy`, the caller's descriptors move to that. */
static bool find_readers(riffle_entry *entry, const struct stat *original, const char *copy)
{
    char path[RIFFLE_PROC_PATH_SIZE];
    riffle_guest_proc_path(path, entry->guest, "fd");
    int64_t listing = RIFFLE_KERNEL(open, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_open = false;
    for (int64_t size; (size = RIFFLE_KERNEL(getdents64, listing, entry->given, PATH_MAX)) > 0;) {
        for (const struct dirent64 *name = (void *)entry->given; (const char *)name < entry->given + size;
             name = (const void *)((const char *)name + name->d_reclen)) {
            struct stat status;
            if (RIFFLE_KERNEL(newfstatat, listing, name->d_name, &status, 0) != 0 ||
                !riffle_is_same_file(&status, original))
                continue;
            int32_t file = (int32_t)strtol(name->d_name, NULL, 10);
            /* For another process, the link's mode says how the file is open. */
            if (entry->guest.thread)
                is_open |=
                    RIFFLE_KERNEL(newfstatat, listing, name->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
                    status.st_mode & S_IRUSR;
            else
                is_open |= !(RIFFLE_KERNEL(fcntl, file, F_GETFL) & O_PATH);
            if (copy)
                reopen(file, copy);
        }
    }
    RIFFLE_KERNEL(close, listing);
    return is_open;
}

static int64_t copy_while_locked(riffle_entry *entry, riffle_contents contents)
{
    struct stat original = entry->status, copy;
    if (riffle_lstat(entry->actual, &copy) == 0)
        return 0;
    bool is_open = S_ISREG(original.st_mode) && find_readers(entry, &original, NULL);
    if (contents == RIFFLE_CONTENTS_LATER &&
        (is_open || original.st_nlink > 1 || original.st_size < SMALLEST_HOLLOW_FILE))
        contents = RIFFLE_WHOLE_CONTENTS;
    RIFFLE_TRY(riffle_view_make_parents(entry->actual));
    if (!is_waiting(entry))
        RIFFLE_TRY(make_waiting_copy(entry, contents));
    if (contents == RIFFLE_CONTENTS_LATER) {
        riffle_view_add_mark(entry->spare, RIFFLE_VIEW_EXTENDED, entry->seen, entry->seen);
        RIFFLE_TRY(riffle_view_add_mark(entry->spare, RIFFLE_VIEW_HOLLOW, entry->seen, entry->seen));
    }
    RIFFLE_TRY(take_waiting_copy(entry));
    if (is_open && entry->guest.thread)
        riffle_record_say(
            RIFFLE_CHUNK_GAP,
            "what %s read from '%s', which it changed while it had it open for reading: the private "
            "view cannot follow that in a program that makes its own system calls",
            riffle_guest_name(entry->spare, entry->guest), entry->seen);
    else if (is_open)
        find_readers(entry, &original, entry->actual);
    return 0;
}

/* The run may have taken away its own right to write. */
static int64_t fill_while_locked(riffle_entry *entry)
{
    struct stat before;
    if (!riffle_view_has_mark(entry->spare, RIFFLE_VIEW_HOLLOW, entry->seen) ||
        riffle_lstat(entry->actual, &before) != 0)
        return 0;
    RIFFLE_KERNEL(chmod, entry->actual, S_IWUSR | before.st_mode);
    int64_t copy = RIFFLE_KERNEL(open, entry->actual, O_WRONLY | O_CLOEXEC);
    int64_t status = copy < 0 ? copy : copy_bytes(copy, entry->seen);
    RIFFLE_KERNEL(close, copy);
    riffle_copy_status(entry->actual, &before);
    return status ? status : RIFFLE_KERNEL(unlink, entry->spare);
}

static bool may_be_hollow(const riffle_entry *entry)
{
    return entry->is_own && S_ISREG(entry->status.st_mode) && entry->status.st_size >= SMALLEST_HOLLOW_FILE;
}

void riffle_copy_forget(riffle_entry *entry)
{
    if (!may_be_hollow(entry))
        return;
    RIFFLE_KERNEL(unlink, riffle_view_mark_path(entry->spare, RIFFLE_VIEW_HOLLOW, entry->seen));
    RIFFLE_KERNEL(unlink, riffle_view_mark_path(entry->spare, RIFFLE_VIEW_EXTENDED, entry->seen));
}

/* The program's call would have worked, so the failure is riffle's. */
static int64_t give_up(riffle_entry *entry, int64_t status)
{
    riffle_record_say(RIFFLE_CHUNK_UNTESTED, "riffle could not copy '%s' into the run's private view: %s",
                      entry->seen, strerrordesc_np((int)-status));
    return status;
}

int64_t riffle_copy_up(riffle_entry *entry, riffle_contents contents)
{
    if (contents == RIFFLE_NO_CONTENTS)
        riffle_copy_forget(entry);
    bool needs_filling = contents == RIFFLE_WHOLE_CONTENTS && may_be_hollow(entry);
    if (entry->is_own && !needs_filling)
        return 0;
    riffle_view_own_path(entry->actual, entry->seen);
    riffle_view_lock lock = riffle_view_take_lock(entry->spare);
    int64_t status = entry->is_own ? 0 : copy_while_locked(entry, contents);
    /* Another thread may have made a hollow copy first. */
    if (status == 0 && contents == RIFFLE_WHOLE_CONTENTS)
        status = fill_while_locked(entry);
    riffle_view_release_lock(lock);
    if (status != 0)
        return give_up(entry, status);
    entry->is_own = entry->is_diverted = true;
    return riffle_lstat(entry->actual, &entry->status);
}

int64_t riffle_copy_catch_up(riffle_entry *entry, riffle_contents contents)
{
    if (entry->is_outside || !riffle_entry_exists(entry) || S_ISDIR(entry->status.st_mode))
        return 0;
    return entry->is_own || (entry->status.st_nlink > 1 && is_waiting(entry)) ? riffle_copy_up(entry, contents)
                                                                              : 0;
}

int64_t riffle_copy_attributes(riffle_entry *entry)
{
    if (!entry->has_attributes) {
        /* A mark is looked for only where the own layer has the parent. */
        riffle_view_own_path(entry->spare, entry->seen);
        riffle_view_make_parents(entry->spare);
    }
    riffle_view_mark_path(entry->actual, RIFFLE_VIEW_MARKS, entry->seen);
    entry->is_diverted = true;
    if (entry->has_attributes)
        return 0;
    int64_t status = riffle_view_make_parents(entry->actual);
    if (status == 0)
        status = RIFFLE_KERNEL(mkdir, entry->actual, S_IRWXU);
    if (status == 0) {
        riffle_times_update_directory(&entry->status, entry);
        riffle_copy_status(entry->actual, &entry->status);
    }
    entry->has_attributes = true;
    return status == 0 || status == -EEXIST ? 0 : give_up(entry, status);
}

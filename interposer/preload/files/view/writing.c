/* The calls that open, make or change one file. */
#include "interposer/preload/base/record.h"
#include "interposer/preload/files/view/handlers.h"

#include <linux/openat2.h>
#include <sys/inotify.h>
#include <unistd.h>

static int64_t make_name(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    RIFFLE_TRY(riffle_entry_make_room(entry));
    entry->is_diverted = call->has_changed = call->has_made_name = true;
    return riffle_call_divert(call);
}

/* What the user may not write to, the run may not either. */
static int64_t change_contents(riffle_call *call, riffle_contents contents)
{
    riffle_entry *entry = &call->first;
    RIFFLE_TRY(riffle_copy_catch_up(entry, RIFFLE_CONTENTS_LATER));
    RIFFLE_TRY(RIFFLE_KERNEL(access, entry->actual, W_OK));
    RIFFLE_TRY(riffle_copy_up(entry, contents));
    call->has_changed = true;
    return riffle_call_divert(call);
}

/* Gives a directory of the user's its counterpart in the own layer, and sends the call there. */
static int64_t divert_to_own_directory(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    riffle_view_own_path(entry->spare, entry->seen);
    RIFFLE_TRY(riffle_path_make(entry->actual, "%s/", entry->spare));
    RIFFLE_TRY(riffle_view_make_parents(entry->actual));
    entry->is_diverted = true;
    return riffle_call_divert(call);
}

static int64_t open_directory(riffle_call *call, int64_t flags)
{
    riffle_entry *entry = &call->first;
    bool makes_file = (flags & O_TMPFILE) == O_TMPFILE;
    if (entry->is_users && (makes_file || entry->has_attributes))
        RIFFLE_TRY(riffle_entry_check_access(entry, makes_file ? W_OK : R_OK));
    return makes_file && entry->is_users ? divert_to_own_directory(call) : riffle_call_divert(call);
}

/* What lies behind these can be neither copied nor given to each run. */
static int64_t open_users_special_file(riffle_call *call, int64_t flags)
{
    riffle_entry *entry = &call->first;
    bool is_pipe = S_ISFIFO(entry->status.st_mode);
    if (!is_pipe && !(flags & O_ACCMODE && S_ISBLK(entry->status.st_mode)))
        return riffle_call_divert(call);
    const char *program = riffle_guest_name(entry->spare, entry->guest);
    if (is_pipe && (flags & O_ACCMODE) == O_WRONLY) {
        riffle_record_say(RIFFLE_CHUNK_GAP,
                          "what %s writes to the named pipe '%s', which is not compared and may be denied; use "
                          "a regular file",
                          program, entry->seen);
        return riffle_call_divert(call);
    }
    riffle_record_say(RIFFLE_CHUNK_MISUSE, "%s %s '%s', which the runs cannot share; use a regular file",
                      program, is_pipe ? "reads the named pipe" : "writes to the device", entry->seen);
    return -EACCES;
}

static int64_t open_regular_file(riffle_call *call, int64_t flags)
{
    riffle_entry *entry = &call->first;
    if (flags & O_TRUNC)
        return change_contents(call, RIFFLE_NO_CONTENTS);
    if ((flags & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND))
        return change_contents(call, RIFFLE_CONTENTS_LATER);
    /* A lock file is often opened to be made or read. Its lock must meet those of the processes that write to
     * it. */
    if (flags & O_ACCMODE || (flags & O_CREAT && RIFFLE_KERNEL(access, entry->actual, W_OK) == 0))
        return change_contents(call, RIFFLE_WHOLE_CONTENTS);
    RIFFLE_TRY(riffle_copy_catch_up(entry, RIFFLE_WHOLE_CONTENTS));
    return riffle_call_divert(call);
}

static riffle_last_link last_link_for(int64_t flags)
{
    if (flags & O_NOFOLLOW)
        return RIFFLE_STOPS_AT_LINK;
    return flags & (O_ACCMODE | O_TRUNC) ? RIFFLE_FOLLOWS : RIFFLE_FOLLOWS_TO_READ;
}

static int64_t open_with(riffle_call *call, int64_t flags)
{
    riffle_entry *entry = &call->first;
    if (flags & O_PATH)
        flags &= O_PATH | O_NOFOLLOW;
    bool must_be_new = flags & O_CREAT && flags & O_EXCL;
    int64_t status = riffle_call_find(call, must_be_new ? RIFFLE_NAMES_LINK_ITSELF : last_link_for(flags));
    if (flags & O_CREAT && entry->ends_in_slash && (status == 0 || status == -ENOTDIR))
        return -EISDIR;
    RIFFLE_TRY(status);
    if (entry->is_outside)
        return riffle_call_divert(call);
    if (!riffle_entry_exists(entry))
        return flags & O_CREAT ? make_name(call) : -ENOENT;
    if (must_be_new)
        return -EEXIST;
    if (S_ISREG(entry->status.st_mode))
        return flags & O_DIRECTORY ? -ENOTDIR : open_regular_file(call, flags);
    if (S_ISDIR(entry->status.st_mode) && !(flags & O_PATH))
        return open_directory(call, flags);
    return entry->is_own || flags & O_PATH ? riffle_call_divert(call) : open_users_special_file(call, flags);
}

/* Where nothing is in the view, only a named pipe needs a closer look. */
static bool is_plain_reading(riffle_call *call, int64_t flags)
{
    struct stat status;
    int64_t directory = riffle_call_directory(call, call->kind->directory);
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC) || call->first.guest.thread || riffle_view_is_touched())
        return false;
    int64_t path = riffle_call_argument(call, call->kind->path);
    return RIFFLE_KERNEL(newfstatat, directory, path, &status, 0) != 0 || !S_ISFIFO(status.st_mode);
}

int64_t riffle_before_open(riffle_call *call)
{
    int64_t flags = call->kind->flags ? (int32_t)riffle_call_argument(call, call->kind->flags)
                                      : O_WRONLY | O_CREAT | O_TRUNC;
    return is_plain_reading(call, flags) ? RIFFLE_CALL_GOES_ON : open_with(call, flags);
}

/* Its limits on resolving cannot be kept through two layers. Callers must expect a kernel that lacks it. */
int64_t riffle_before_openat2(riffle_call *call)
{
    struct open_how how;
    if (riffle_guest_read(call->first.guest, &how, call->arguments[2], sizeof how) != 0)
        return -EFAULT;
    if (how.resolve)
        return -ENOSYS;
    call->kind = riffle_call_kind_of(call->number = SYS_openat);
    call->arguments[2] = (int64_t)how.flags;
    call->arguments[3] = (int64_t)how.mode;
    return riffle_before_open(call);
}

int64_t riffle_before_make(riffle_call *call)
{
    const riffle_entry *entry = &call->first;
    RIFFLE_TRY(riffle_call_find(call, RIFFLE_NAMES_LINK_ITSELF));
    if (entry->is_outside)
        return riffle_call_divert(call);
    if (riffle_entry_exists(entry))
        return -EEXIST;
    return entry->ends_in_slash && call->number != SYS_mkdir && call->number != SYS_mkdirat ? -ENOENT
                                                                                            : make_name(call);
}

int64_t riffle_before_truncate(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    int64_t status = riffle_call_find(call, RIFFLE_FOLLOWS), size = call->arguments[1];
    riffle_contents contents = size >= entry->status.st_size ? RIFFLE_CONTENTS_LATER : RIFFLE_WHOLE_CONTENTS;
    if (size == 0)
        contents = RIFFLE_NO_CONTENTS;
    if (!call->kind->path) {
        if (status == 0 && entry->is_own && !entry->is_users)
            riffle_copy_catch_up(entry, contents);
        return RIFFLE_CALL_GOES_ON;
    }
    if (status == 0 && !entry->is_outside && riffle_entry_exists(entry) && S_ISREG(entry->status.st_mode))
        return change_contents(call, contents);
    return status ? status : riffle_call_divert(call);
}

/* The copy is the guest's, so the kernel would allow it more than the original does. */
static bool may_set_attributes(const riffle_call *call)
{
    int64_t user = RIFFLE_KERNEL(geteuid, 0);
    bool only_touches = call->kind->data && !riffle_call_argument(call, call->kind->data);
    return user == 0 || user == call->first.status.st_uid ||
           (only_touches && RIFFLE_KERNEL(access, call->first.actual, W_OK) == 0);
}

int64_t riffle_before_set_attributes(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    RIFFLE_TRY(riffle_call_find(call, riffle_call_last_link(call, RIFFLE_FOLLOWS)));
    bool has_path = riffle_call_argument(call, call->kind->path);
    if (entry->is_outside)
        return has_path ? riffle_call_divert(call) : RIFFLE_CALL_GOES_ON;
    /* An open file that the run has removed is still the user's. */
    if (!riffle_entry_exists(entry))
        return has_path ? -ENOENT : 0;
    /* A terminal's mode is no part of the user's files, and a copy of a device would be no device. */
    if (entry->is_users && (S_ISCHR(entry->status.st_mode) || S_ISBLK(entry->status.st_mode)))
        return 0;
    if (entry->is_users && !entry->is_own && !may_set_attributes(call))
        return -EPERM;
    if (entry->is_users)
        RIFFLE_TRY(S_ISDIR(entry->status.st_mode) ? riffle_copy_attributes(entry)
                                                  : riffle_copy_up(entry, RIFFLE_CONTENTS_LATER));
    call->has_changed = call->kind->data && !riffle_call_argument(call, call->kind->data);
    if (call->kind->by_path)
        call->kind = riffle_call_kind_of(call->number = call->kind->by_path);
    return riffle_call_divert(call);
}

/* What the run does to a file or in a directory happens in the own layer, so that is where to watch. */
int64_t riffle_before_watch(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    RIFFLE_TRY(
        riffle_call_find(call, call->arguments[2] & IN_DONT_FOLLOW ? RIFFLE_STOPS_AT_LINK : RIFFLE_FOLLOWS));
    if (!entry->is_outside && entry->is_users && S_ISDIR(entry->status.st_mode))
        return divert_to_own_directory(call);
    if (!entry->is_outside && entry->is_users && S_ISREG(entry->status.st_mode))
        RIFFLE_TRY(riffle_copy_up(entry, RIFFLE_CONTENTS_LATER));
    return riffle_call_divert(call);
}

int64_t riffle_after_change(riffle_call *call, int64_t result)
{
    riffle_entry *entry = &call->first;
    if (call->kind->before == riffle_before_set_attributes)
        riffle_view_shared_state()->unread_directory = 0;
    if (result < 0 || !call->has_changed)
        return result;
    riffle_times_stamp_file(entry->actual,
                            call->kind->before == riffle_before_open && !entry->guest.thread ? result : -1,
                            call->date);
    if (call->has_made_name)
        riffle_times_stamp_parent(entry, call->date);
    riffle_view_note_name(entry->spare, entry->seen);
    return result;
}

/* The calls that change nothing. */
#include "interposer/preload/files/view/handlers.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* For a call on an open file, the kernel has the answer. */
static bool has_path(riffle_call *call)
{
    char first_letter = '\0';
    riffle_guest_read(call->first.guest, &first_letter, riffle_call_argument(call, call->kind->path), 1);
    return first_letter;
}

int64_t riffle_before_look(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    /* statx leaves out the times that it is not asked for, and the corrections need them. */
    if (call->number == SYS_statx)
        call->arguments[3] |= STATX_BASIC_STATS;
    if (!call->kind->path || !riffle_view_is_touched() || !has_path(call))
        return RIFFLE_CALL_GOES_ON;
    RIFFLE_TRY(riffle_call_find(call, riffle_call_last_link(call, RIFFLE_FOLLOWS_TO_READ)));
    RIFFLE_TRY(
        riffle_copy_catch_up(entry, call->kind->runs_file ? RIFFLE_WHOLE_CONTENTS : RIFFLE_CONTENTS_LATER));
    if (entry->has_attributes && call->number == SYS_chdir)
        RIFFLE_TRY(riffle_entry_check_access(entry, X_OK));
    if (entry->has_attributes && call->kind->reads_attributes)
        RIFFLE_TRY(riffle_copy_attributes(entry));
    return riffle_call_divert(call);
}

static void correct_status(struct stat *status, riffle_call *call)
{
    riffle_copy_show_identity(status, call->second.spare);
    if (S_ISDIR(status->st_mode) && riffle_view_is_touched() &&
        (call->is_found || riffle_call_find(call, riffle_call_last_link(call, RIFFLE_FOLLOWS)) == 0) &&
        !call->first.is_outside)
        riffle_times_update_directory(status, &call->first);
    riffle_times_hold(status);
}

int64_t riffle_after_stat(riffle_call *call, int64_t result)
{
    struct stat status;
    int64_t answer = riffle_call_argument(call, call->kind->data);
    if (result != 0 || riffle_guest_read(call->first.guest, &status, answer, sizeof status) != 0)
        return result;
    correct_status(&status, call);
    return riffle_guest_write(call->first.guest, answer, &status, sizeof status);
}

static struct timespec from_statx(struct statx_timestamp time)
{
    return (struct timespec){time.tv_sec, time.tv_nsec};
}

static struct statx_timestamp to_statx(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

int64_t riffle_after_statx(riffle_call *call, int64_t result)
{
    struct statx full;
    int64_t answer = riffle_call_argument(call, call->kind->data);
    if (result != 0 || riffle_guest_read(call->first.guest, &full, answer, sizeof full) != 0)
        return result;
    struct stat status = {.st_dev = makedev(full.stx_dev_major, full.stx_dev_minor),
                          .st_ino = full.stx_ino,
                          .st_mode = full.stx_mode,
                          .st_uid = full.stx_uid,
                          .st_gid = full.stx_gid,
                          .st_nlink = full.stx_nlink,
                          .st_atim = from_statx(full.stx_atime),
                          .st_mtim = from_statx(full.stx_mtime),
                          .st_ctim = from_statx(full.stx_ctime)};
    struct stat birth = {.st_atim = status.st_atim, .st_ctim = from_statx(full.stx_btime)};
    correct_status(&status, call);
    riffle_times_hold(&birth);
    full.stx_dev_major = major(status.st_dev);
    full.stx_dev_minor = minor(status.st_dev);
    full.stx_ino = status.st_ino;
    full.stx_mode = (uint16_t)status.st_mode;
    full.stx_uid = status.st_uid;
    full.stx_gid = status.st_gid;
    full.stx_nlink = (uint32_t)status.st_nlink;
    full.stx_atime = to_statx(status.st_atim);
    full.stx_mtime = to_statx(status.st_mtim);
    full.stx_ctime = to_statx(status.st_ctim);
    full.stx_btime = to_statx(birth.st_ctim);
    return riffle_guest_write(call->first.guest, answer, &full, sizeof full);
}

static int64_t answer_with(riffle_call *call, const char *bytes, size_t size)
{
    RIFFLE_TRY(
        riffle_guest_write(call->first.guest, riffle_call_argument(call, call->kind->data), bytes, size));
    return (int64_t)size;
}

/* The room for an answer is the argument after it. */
static size_t room_for_answer(const riffle_call *call)
{
    return (size_t)riffle_call_argument(call, call->kind->data + 1);
}

/* The links of /proc to open files and programs would give the own layer away. */
int64_t riffle_before_readlink(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    if (!riffle_view_is_touched() || !has_path(call))
        return RIFFLE_CALL_GOES_ON;
    RIFFLE_TRY(riffle_call_find(call, RIFFLE_STOPS_AT_LINK));
    if (!entry->is_outside || riffle_readlink(entry->spare, entry->actual) < 0 ||
        !riffle_view_unmap(entry->spare))
        return riffle_call_divert(call);
    size_t length = strlen(entry->spare), room = (uint32_t)room_for_answer(call);
    return answer_with(call, entry->spare, length < room ? length : room);
}

int64_t riffle_before_getcwd(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    if (!riffle_view_is_touched() || riffle_entry_find_open(entry, AT_FDCWD) != 0 || entry->is_outside ||
        !entry->is_diverted || !entry->seen[0])
        return RIFFLE_CALL_GOES_ON;
    size_t size = strlen(entry->seen) + 1;
    if (!riffle_entry_exists(entry))
        return -ENOENT;
    return size > room_for_answer(call) ? -ERANGE : answer_with(call, entry->seen, size);
}

/* The descriptor's offset counts the names given so far. So the kernel moves it on by as many as must fit, and
 * thereby says where it stood. */
int64_t riffle_before_getdents(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    int64_t room = (uint32_t)room_for_answer(call);
    if (riffle_call_find(call, RIFFLE_FOLLOWS) != 0 || entry->is_outside || !S_ISDIR(entry->status.st_mode))
        return RIFFLE_CALL_GOES_ON;
    call->kept[0] = riffle_call_argument(call, call->kind->data);
    call->kept[1] = room;
    call->number = SYS_lseek;
    call->arguments[1] = room < (int64_t)sizeof(struct dirent64) ? 1 : room / (int64_t)sizeof(struct dirent64);
    call->arguments[2] = SEEK_CUR;
    return RIFFLE_CALL_GOES_ON;
}

int64_t riffle_after_getdents(riffle_call *call, int64_t result)
{
    if (call->number != SYS_lseek || result < 0)
        return result;
    riffle_listing *listing = riffle_listing_of(call->first.guest, (int32_t)call->arguments[0]);
    size_t first = (size_t)(result - call->arguments[1]);
    if (!listing)
        return -ENOMEM;
    if (first == 0) {
        riffle_listing_free(listing);
        RIFFLE_TRY(riffle_listing_make(listing, &call->first));
    }
    int64_t buffer = call->kept[0], room = call->kept[1], size = 0;
    for (size_t i = first; i < (size_t)result && i < listing->count; i++) {
        const struct dirent64 *name = listing->names[i];
        if (size + name->d_reclen > room)
            return -EINVAL;
        RIFFLE_TRY(riffle_guest_write(call->first.guest, buffer + size, name, name->d_reclen));
        size += name->d_reclen;
    }
    return size;
}

/* Holds the times of files, as the clock is held. A time from the real clock would differ in every run, and lie
 * years before the run's own date.
 *
 * Each file that the run opens to write, and each directory whose names it changes, gets a stamp: the held
 * date, made later than every stamp before it. It is kept as the time of last access, which the kernel leaves
 * alone while it lies in the future. Any time that the real clock gave in the run then reads as the stamp. */
#include "interposer/abi/clock_format.h"
#include "interposer/preload/files/view/handlers.h"

#include <stdatomic.h>

#define BILLION INT64_C(1000000000)
/* Programs that keep a time in a double still tell these apart. */
enum { NANOSECONDS_BETWEEN_STAMPS = 1000 };
/* Each process starts its clock anew, and `make` complains of a file from its future. */
enum { SECONDS_BEHIND = 1 };

static struct timespec next_stamp(int64_t date)
{
    _Atomic int64_t *last = &riffle_view_shared_state()->last_stamp;
    date = (date ? date : RIFFLE_CLOCK_FIRST_DATE * BILLION) - SECONDS_BEHIND * BILLION;
    int64_t before = *last, stamp;
    do
        stamp = before < date ? date : before + NANOSECONDS_BETWEEN_STAMPS;
    while (!atomic_compare_exchange_weak(last, &before, stamp));
    return (struct timespec){stamp / BILLION, stamp % BILLION};
}

void riffle_times_stamp_file(const char *path, int64_t file, int64_t date)
{
    struct timespec times[] = {next_stamp(date), {.tv_nsec = UTIME_OMIT}};
    if (file >= 0)
        RIFFLE_KERNEL(utimensat, file, NULL, times);
    else
        RIFFLE_KERNEL(utimensat, AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

void riffle_times_stamp_parent(riffle_entry *entry, int64_t date)
{
    riffle_path_make(entry->given, "%s", entry->seen);
    riffle_path_go_up(entry->given);
    uint64_t key = riffle_view_key(entry->given);
    if (atomic_exchange(&riffle_view_shared_state()->unread_directory, key) == key)
        return;
    if (entry->parent_has_attributes)
        riffle_view_mark_path(entry->spare, RIFFLE_VIEW_MARKS, entry->given);
    else
        riffle_view_own_path(entry->spare, entry->given);
    struct timespec times[] = {next_stamp(date), {.tv_nsec = UTIME_NOW}};
    RIFFLE_KERNEL(utimensat, AT_FDCWD, entry->spare, times, 0);
}

static bool is_stamp(struct timespec time)
{
    return time.tv_sec >= RIFFLE_CLOCK_FIRST_DATE - SECONDS_BEHIND;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

void riffle_times_hold(struct stat *status)
{
    int64_t began = riffle_view_shared_state()->began;
    struct timespec start = {began / BILLION, began % BILLION}, changed = status->st_ctim;
    struct timespec held = is_stamp(status->st_atim)
                               ? status->st_atim
                               : (struct timespec){RIFFLE_CLOCK_FIRST_DATE - SECONDS_BEHIND, 0};
    if (!began)
        return;
    /* Only the program can set a time after that of the last change. */
    if (!is_before(status->st_mtim, start) && !is_before(changed, status->st_mtim))
        status->st_mtim = held;
    if (!is_before(status->st_atim, start) && !is_stamp(status->st_atim))
        status->st_atim = held;
    if (!is_before(changed, start))
        status->st_ctim = held;
}

void riffle_times_update_directory(struct stat *status, riffle_entry *entry)
{
    struct stat changed;
    riffle_view_shared_state()->unread_directory = 0;
    if (entry->has_attributes)
        riffle_view_mark_path(entry->spare, RIFFLE_VIEW_MARKS, entry->seen);
    else
        riffle_view_own_path(entry->spare, entry->seen);
    if (!entry->is_users || !(entry->is_own || entry->has_attributes) ||
        riffle_lstat(entry->spare, &changed) != 0)
        return;
    if (entry->has_attributes) {
        status->st_mode = changed.st_mode;
        status->st_uid = changed.st_uid;
        status->st_gid = changed.st_gid;
    } else if (!is_stamp(changed.st_atim)) {
        return;
    }
    status->st_atim = changed.st_atim;
    status->st_mtim = changed.st_mtim;
    status->st_ctim = changed.st_ctim;
    /* As on file systems that do not count subdirectories: `find` would stop looking after too few. */
    if (entry->is_own)
        status->st_nlink = 1;
}

/* Keeps what runs could share through the kernel apart: System V keys, message queues, and locks. */
#include "interposer/preload/base/record.h"
#include "interposer/preload/files/view/handlers.h"

#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ipc.h>

static uint64_t key_of_run(void)
{
    return riffle_view_key(riffle_view_folder());
}

/* Lists an object that the call may make, for riffle to remove after the run. False for one that the run only
 * opens and has never made, which is then someone else's. */
static bool is_runs_own(riffle_call *call, int32_t kind, const char *name, bool may_make)
{
    char *path = call->second.spare;
    riffle_path_make(path, "%s" RIFFLE_VIEW_IPC "/%c%s", riffle_view_folder(), kind, name);
    if (may_make && riffle_view_make_parents(path) == 0)
        RIFFLE_KERNEL(mkdir, path, S_IRWXU);
    return RIFFLE_KERNEL(access, path, 0) == 0;
}

int64_t riffle_before_ipc_key(riffle_call *call)
{
    uint32_t given = (uint32_t)call->arguments[0], own = (uint32_t)riffle_mix(key_of_run(), given) | 1;
    int32_t kind = call->number == SYS_shmget   ? RIFFLE_IPC_MEMORY
                   : call->number == SYS_semget ? RIFFLE_IPC_SEMAPHORES
                                                : RIFFLE_IPC_MESSAGES;
    riffle_path_make(call->first.actual, "%" PRIx32, own);
    if (given != IPC_PRIVATE &&
        is_runs_own(call, kind, call->first.actual, riffle_call_argument(call, call->kind->flags) & IPC_CREAT))
        call->arguments[0] = (int32_t)own;
    return RIFFLE_CALL_GOES_ON;
}

int64_t riffle_before_queue_name(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    int64_t status = riffle_guest_read_text(entry->guest, entry->given, PATH_MAX, call->arguments[0]);
    if (status != 0 || !entry->given[0] || strchr(entry->given, '/'))
        return RIFFLE_CALL_GOES_ON;
    riffle_path_make(entry->actual, "riffle-%016" PRIx64,
                     riffle_mix(key_of_run(), riffle_view_key(entry->given)));
    bool may_make = riffle_call_argument(call, call->kind->flags) & O_CREAT;
    entry->is_diverted =
        is_runs_own(call, RIFFLE_IPC_NAMED_QUEUE, entry->actual, may_make) || call->number == SYS_mq_unlink;
    return riffle_call_divert(call);
}

/* A lock on the run's own file is private already. On the user's, which is open only for reading, `flock`
 * becomes a read lock of the open file, which lasts just as long, on bytes far past the end that only this run
 * uses: one for a shared lock, and two for an exclusive one. The caller waits, by trying again. */
int64_t riffle_before_flock(riffle_call *call)
{
    riffle_entry *entry = &call->first;
    int64_t file = call->arguments[0], operation = (int32_t)call->arguments[1] & ~LOCK_NB;
    if (riffle_call_find(call, RIFFLE_FOLLOWS) != 0 || entry->is_outside || !entry->is_users)
        return RIFFLE_CALL_GOES_ON;
    off_t first = (INT64_C(1) << 62) + 2 * (off_t)(uint32_t)key_of_run();
    struct flock both = {.l_type = F_UNLCK, .l_start = first, .l_len = 2};
    struct flock rival = {.l_type = F_WRLCK, .l_start = first + (operation == LOCK_SH), .l_len = 1};
    struct flock own = {.l_type = F_RDLCK, .l_start = first, .l_len = 1 + (operation == LOCK_EX)};
    /* A traced thread's descriptors are out of reach, and some file systems lack such locks. */
    if (entry->guest.thread || RIFFLE_KERNEL(fcntl, file, F_OFD_SETLK, &both) != 0) {
        if (operation == LOCK_EX)
            riffle_record_saw(RIFFLE_SAW_SHARED_NAME);
        return RIFFLE_CALL_GOES_ON;
    }
    if (operation == LOCK_UN)
        return 0;
    riffle_view_lock lock = riffle_view_take_lock(entry->spare);
    int64_t status = RIFFLE_KERNEL(fcntl, file, F_OFD_GETLK, &rival);
    if (status == 0)
        status = rival.l_type != F_UNLCK ? -EWOULDBLOCK : RIFFLE_KERNEL(fcntl, file, F_OFD_SETLK, &own);
    riffle_view_release_lock(lock);
    return status;
}

/* A run's private view of the files, as the riffle command prepares and collects it. The folder is deleted
 * after the run, so this is not a stored format. */
#ifndef RIFFLE_ABI_VIEW_FORMAT_H
#define RIFFLE_ABI_VIEW_FORMAT_H

#include "scheduler/philox.h"

#include <stdint.h>

#define RIFFLE_VIEW_VARIABLE "RIFFLE_VIEW" /* the folder, which lies in the sweep's scratch folder */

/* Within the folder: */
#define RIFFLE_VIEW_STATE "/state" /* a riffle_view_state */
#define RIFFLE_VIEW_FILES "/files" /* what the run wrote, under its absolute path */
#define RIFFLE_VIEW_RANKS "/ranks" /* the standard output of each MPI rank but the first, by number */
#define RIFFLE_VIEW_RANK_ERRORS "/rank-errors" /* the same for standard error */
#define RIFFLE_VIEW_DESCRIPTORS \
    "/descriptor"              /* then "-" and a number: what the run wrote to one that it inherited */
#define RIFFLE_VIEW_IPC "/ipc" /* an entry for each System V object and message queue */

/* These hold marks: symbolic links, each named by the riffle_view_key of a path, in 16 hex digits. */
#define RIFFLE_VIEW_EXTENDED "/extended" /* the copy of a large file began as a hole of that file's size */
#define RIFFLE_VIEW_HOLLOW "/hollow"     /* and that hole has not been filled */
#define RIFFLE_VIEW_BARE "/bare"         /* a bare system call changed it; the link is "PROGRAM PATH" */

/* Shared memory must stay in memory. So what lies below /dev/shm goes to a second folder of the same layout,
 * which is named by this and the first one's name. */
#define RIFFLE_VIEW_SHARED_MEMORY "/dev/shm"
#define RIFFLE_VIEW_MEMORY_NAME "riffle-view-"

/* An entry of RIFFLE_VIEW_IPC is one of these letters, and then the queue's name or the key in hex. */
enum {
    RIFFLE_IPC_MEMORY = 'm',
    RIFFLE_IPC_SEMAPHORES = 's',
    RIFFLE_IPC_MESSAGES = 'q',
    RIFFLE_IPC_NAMED_QUEUE = 'n'
};

/* What every `exec` puts back into an environment that lacks it. The first lists names, between commas. The
 * second has a line NAME=VALUE for each list, such as LD_PRELOAD, that must hold this value. */
#define RIFFLE_CARRIED_VARIABLE "RIFFLE_CARRIED"
#define RIFFLE_PREFIXES_VARIABLE "RIFFLE_PREFIXES"

/* Starts a run under the guard, and traces the programs that the preload cannot reach. */
#define RIFFLE_GUARD_PROGRAM "riffle-guard"
#define RIFFLE_GUARD_VARIABLE "RIFFLE_GUARD" /* its path */

typedef struct {
    int64_t began;                     /* in nanoseconds, on the file system's clock */
    _Atomic int64_t last_stamp;        /* the latest time given to a file */
    _Atomic uint64_t unread_directory; /* the key of the last one stamped, if nothing has seen that stamp yet */
    int32_t start_error;               /* errno, where the program could not start */
} riffle_view_state;

static inline uint64_t riffle_view_key(const char *path)
{
    uint64_t key = 0, word = 0;
    for (uint32_t i = 0; path[i]; i++) {
        word = word << 8 | (uint8_t)path[i];
        key = i % 8 == 7 ? riffle_mix(key, word) : key;
    }
    return riffle_mix(key + 1, word);
}

#endif

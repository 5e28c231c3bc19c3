#include "sweep/execute/view.h"

#include "common/command/trees.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mqueue.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

char *view_memory_folder(const char *view)
{
    return format_text(RIFFLE_VIEW_SHARED_MEMORY "/" RIFFLE_VIEW_MEMORY_NAME "%s", basename(view));
}

static void remove_ipc_object(const char *entry)
{
    key_t key = (key_t)strtoul(entry + 1, NULL, 16);
    SCOPED char *queue = format_text("/%s", entry + 1);
    if (entry[0] == RIFFLE_IPC_MEMORY)
        shmctl(shmget(key, 0, 0), IPC_RMID, NULL);
    else if (entry[0] == RIFFLE_IPC_SEMAPHORES)
        semctl(semget(key, 0, 0), 0, IPC_RMID);
    else if (entry[0] == RIFFLE_IPC_MESSAGES)
        msgctl(msgget(key, 0), IPC_RMID, NULL);
    else if (entry[0] == RIFFLE_IPC_NAMED_QUEUE)
        mq_unlink(queue);
}

void view_release(const char *view)
{
    SCOPED char *objects = format_text("%s" RIFFLE_VIEW_IPC, view), *memory = view_memory_folder(view);
    DIR *entries = opendir(objects);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        remove_ipc_object(entry->d_name);
    if (entries)
        closedir(entries);
    remove_tree(memory);
}

void view_await_next_file_time(void)
{
    struct timespec tick;
    if (clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0)
        nanosleep(&tick, NULL);
}

static bool write_state(const char *view)
{
    SCOPED char *path = format_text("%s" RIFFLE_VIEW_STATE, view);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return false;
    riffle_view_state state = {.began = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec};
    bool is_written = write(file, &state, sizeof state) == sizeof state;
    return close(file) == 0 && is_written;
}

/* Its twin in /dev/shm is made only if the run needs it. No other user can guess that name, and make it first.
 */
char *view_create(sweep_store *store)
{
    uint64_t secret = 0;
    if (getentropy(&secret, sizeof secret) != 0)
        store_fail(store, "cannot draw a random name: %s", strerror(errno));
    SCOPED char *scratch = store_scratch_path(store);
    char *view = format_text("%s-%020" PRIu64, scratch, secret);
    if (mkdir(view, S_IRWXU) != 0 || !write_state(view))
        store_fail_to_write(store, view);
    return view;
}

int32_t view_start_error(const char *view)
{
    size_t size;
    SCOPED char *path = format_text("%s" RIFFLE_VIEW_STATE, view);
    SCOPED riffle_view_state *state = (void *)read_file(path, &size);
    return size >= sizeof *state ? state->start_error : 0;
}

void view_remove(char *view)
{
    view_release(view);
    remove_tree(view);
    free(view);
}

#include "sweep/execute/view.h"

#include "common/command/failure.h"
#include "common/command/trees.h"
#include "sweep/execute/current.h"
#include "sweep/store/objects.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mqueue.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static string_list live_views;

char *view_memory_folder(const char *view)
{
    return format_text(RIFFLE_VIEW_SHARED_MEMORY "/" RIFFLE_VIEW_MEMORY_NAME "%s", basename(view));
}

static void remove_ipc_object(const char *entry)
{
    key_t key = (key_t)strtoul(entry + 1, NULL, 16);
    char *queue = format_text("/%s", entry + 1);
    if (entry[0] == RIFFLE_IPC_MEMORY)
        shmctl(shmget(key, 0, 0), IPC_RMID, NULL);
    else if (entry[0] == RIFFLE_IPC_SEMAPHORES)
        semctl(semget(key, 0, 0), 0, IPC_RMID);
    else if (entry[0] == RIFFLE_IPC_MESSAGES)
        msgctl(msgget(key, 0), IPC_RMID, NULL);
    else if (entry[0] == RIFFLE_IPC_NAMED_QUEUE)
        mq_unlink(queue);
    free(queue);
}

void view_release(const char *view)
{
    char *objects = format_text("%s" RIFFLE_VIEW_IPC, view), *memory = view_memory_folder(view);
    DIR *entries = opendir(objects);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        remove_ipc_object(entry->d_name);
    if (entries)
        closedir(entries);
    remove_tree(memory);
    free(memory);
    free(objects);
}

/* Keeps the lock, so that no other thread makes one more. */
static void release_all(void)
{
    pthread_mutex_lock(&listing);
    FOR_EACH(view, live_views)
        view_release(*view);
}

/* Files carry the kernel's coarse time. One that the user has just written must not seem to be from the first
 * run. */
static void await_next_file_time(void)
{
    struct timespec tick;
    if (clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0)
        nanosleep(&tick, NULL);
}

void view_take_charge(void)
{
    await_next_file_time();
    on_failure(release_all);
}

static void write_state(const char *view)
{
    char *path = format_text("%s" RIFFLE_VIEW_STATE, view);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        fail_to_write(path);
    riffle_view_state state = {.began = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec};
    if (write(file, &state, sizeof state) != sizeof state || close(file) != 0)
        fail_to_write(path);
    free(path);
}

/* Its twin in /dev/shm is made only if the run needs it. No other user can guess that name, and make it first.
 */
char *view_create(void)
{
    uint64_t secret;
    if (getentropy(&secret, sizeof secret) != 0)
        fail("cannot draw a random name: %s", strerror(errno));
    char *scratch = store_scratch_path(&current_store), *view = format_text("%s-%020" PRIu64, scratch, secret);
    free(scratch);
    if (mkdir(view, S_IRWXU) != 0)
        fail_to_write(view);
    write_state(view);
    pthread_mutex_lock(&listing);
    LIST_ADD(live_views, view);
    pthread_mutex_unlock(&listing);
    return view;
}

int32_t view_start_error(const char *view)
{
    char *path = format_text("%s" RIFFLE_VIEW_STATE, view);
    riffle_view_state state = {0};
    FILE *file = fopen(path, "rbe");
    bool is_read = file && fread(&state, sizeof state, 1, file) == 1;
    if (file)
        fclose(file);
    free(path);
    return is_read ? state.start_error : 0;
}

void view_remove(char *view)
{
    view_release(view);
    remove_tree(view);
    pthread_mutex_lock(&listing);
    for (size_t i = 0; i < live_views.count; i++)
        if (live_views.items[i] == view)
            live_views.items[i] = live_views.items[--live_views.count];
    pthread_mutex_unlock(&listing);
    free(view);
}

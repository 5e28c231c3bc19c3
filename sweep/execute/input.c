#include "sweep/execute/input.h"

#include "common/command/failure.h"
#include "sweep/execute/current.h"
#include "sweep/store/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For Slurm's tasks, a pipe is copied to the first of these as it arrives, which becomes the second at its end.
 */
#define ARRIVING STORE_SCRATCH "/0/input.arriving"
#define ARRIVED STORE_SCRATCH "/0/input"

enum { PIECE = 1 << 16 };

static off_t file_offset = -1;
static int kept = -1;
static uint64_t kept_size;
static bool has_ended, follows_shared;
static pthread_mutex_t keeping = PTHREAD_MUTEX_INITIALIZER;

void input_take_charge(void)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0)
        return;
    if (S_ISREG(input.st_mode))
        file_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (!S_ISFIFO(input.st_mode) && !S_ISSOCK(input.st_mode))
        return;
    char *path = store_scratch_path(&current_store);
    kept = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (kept < 0)
        fail("cannot write %s: %s", path, strerror(errno));
    unlink(path);
    free(path);
}

static void copy_to_end(int file)
{
    char bytes[PIECE];
    for (ssize_t size; errno = 0, (size = read(STDIN_FILENO, bytes, sizeof bytes)) != 0;) {
        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
        else if (size < 0 || write(file, bytes, (size_t)size) != size)
            fail("cannot keep a copy of standard input: %s", strerror(errno ? errno : ENOSPC));
    }
    if (close(file) != 0)
        fail("cannot keep a copy of standard input: %s", strerror(errno));
}

static void *relay_pipe(void *file)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    copy_to_end(*(const int *)file);
    char *part_path = store_top_path(&current_store, ARRIVING),
         *whole_path = store_top_path(&current_store, ARRIVED);
    /* It is gone where the sweep has ended first. */
    if (rename(part_path, whole_path) != 0 && errno != ENOENT)
        fail_to_write(whole_path);
    free(part_path);
    free(whole_path);
    return NULL;
}

char *input_share(void)
{
    if (file_offset < 0 && kept < 0)
        return format_text("/dev/null");
    char *path = kept < 0 ? store_scratch_path(&current_store) : store_top_path(&current_store, ARRIVING);
    static int copy;
    copy = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (copy < 0)
        fail_to_write(path);
    if (kept < 0) {
        copy_to_end(copy);
        return path;
    }
    pthread_t relay;
    if ((errno = pthread_create(&relay, NULL, relay_pipe, &copy)) != 0)
        fail("cannot pass standard input on: %s", strerror(errno));
    pthread_detach(relay);
    free(path);
    return format_text("/dev/null");
}

void input_follow_shared(void)
{
    char *part_path = store_top_path(&current_store, ARRIVING),
         *whole_path = store_top_path(&current_store, ARRIVED);
    follows_shared = access(part_path, F_OK) == 0 || access(whole_path, F_OK) == 0;
    free(part_path);
    free(whole_path);
}

input_feed input_open(void)
{
    int ends[2] = {-1, -1};
    if (kept < 0 && !follows_shared)
        ends[0] = open(file_offset >= 0 ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
    else if (pipe2(ends, O_CLOEXEC) == 0)
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
    if (ends[0] < 0)
        fail("cannot give standard input to a run: %s", strerror(errno));
    if (file_offset > 0)
        lseek(ends[0], file_offset, SEEK_SET);
    return (input_feed){ends[0], ends[1], 0};
}

/* Opened anew each time, since NFS shows another machine's writes only then. */
static ssize_t fetch_shared(char bytes[PIECE], uint64_t offset)
{
    char *whole_path = store_top_path(&current_store, ARRIVED),
         *part_path = store_top_path(&current_store, ARRIVING);
    int whole = open(whole_path, O_RDONLY | O_CLOEXEC),
        file = whole >= 0 ? whole : open(part_path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file >= 0 ? pread(file, bytes, PIECE, (off_t)offset) : 0;
    if (size < 0)
        fail("cannot read the copy of standard input: %s", strerror(errno));
    if (file >= 0)
        close(file);
    free(whole_path);
    free(part_path);
    return size == 0 && whole >= 0 ? -1 : size;
}

/* Returns how many bytes lie at the offset, 0 for none yet, or -1 at the end. */
static ssize_t fetch(char bytes[PIECE], uint64_t offset)
{
    pthread_mutex_lock(&keeping);
    if (offset == kept_size && !has_ended && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0) {
        ssize_t size = read(STDIN_FILENO, bytes, PIECE);
        has_ended = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
        if (size > 0 && write(kept, bytes, (size_t)size) != size)
            fail("cannot keep a copy of standard input: %s", strerror(errno ? errno : ENOSPC));
        kept_size += size > 0 ? (uint64_t)size : 0;
    }
    ssize_t size = offset < kept_size ? pread(kept, bytes, PIECE, (off_t)offset) : -has_ended;
    pthread_mutex_unlock(&keeping);
    return size;
}

struct pollfd input_pump(input_feed *feed)
{
    char bytes[PIECE];
    while (feed->own_end >= 0) {
        ssize_t size = (follows_shared ? fetch_shared : fetch)(bytes, feed->fed);
        if (size == 0)
            return (struct pollfd){follows_shared ? -1 : STDIN_FILENO, POLLIN, 0};
        ssize_t written = size > 0 ? write(feed->own_end, bytes, (size_t)size) : -1;
        if (written >= 0)
            feed->fed += (uint64_t)written;
        else if (size > 0 && errno == EAGAIN)
            return (struct pollfd){feed->own_end, POLLOUT, 0};
        else
            input_close(feed);
    }
    return (struct pollfd){.fd = -1};
}

void input_close(input_feed *feed)
{
    if (feed->own_end >= 0)
        close(feed->own_end);
    feed->own_end = -1;
}

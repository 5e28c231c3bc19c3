#include "sweep/execute/input.h"

#include "sweep/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 1 << 16, SILENT_MILLISECONDS = 1000 };

static off_t file_offset = -1;
static int kept = -1;
static uint64_t kept_size;
static bool has_ended;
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
    char *path = store_scratch_path();
    kept = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (kept < 0)
        fail("cannot write %s: %s", path, strerror(errno));
    unlink(path);
    free(path);
}

char *input_share(void)
{
    if (file_offset < 0 &&
        (kept < 0 || poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, SILENT_MILLISECONDS) <= 0))
        return format_text("/dev/null");
    object_writer copy = object_begin();
    char bytes[PIECE];
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
        object_append(&copy, bytes, (size_t)size);
    if (close(copy.file) != 0)
        store_fail_to_write(copy.path);
    return copy.path;
}

input_feed input_open(void)
{
    int ends[2] = {-1, -1};
    if (kept < 0)
        ends[0] = open(file_offset >= 0 ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
    else if (pipe2(ends, O_CLOEXEC) == 0)
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
    if (ends[0] < 0)
        fail("cannot give standard input to a run: %s", strerror(errno));
    if (file_offset > 0)
        lseek(ends[0], file_offset, SEEK_SET);
    return (input_feed){ends[0], ends[1], 0};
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
        ssize_t size = fetch(bytes, feed->fed);
        if (size == 0)
            return (struct pollfd){STDIN_FILENO, POLLIN, 0};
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

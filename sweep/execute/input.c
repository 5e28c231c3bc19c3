#include "sweep/execute/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* For Slurm's tasks, a pipe is copied to the first of these as it arrives, which becomes the second at its end.
 */
#define ARRIVING STORE_SCRATCH "/0/input.arriving"
#define ARRIVED STORE_SCRATCH "/0/input"

enum { PIECE = 1 << 16 };

input_source input_source_open(sweep_store *store)
{
    input_source source = {store, .file_offset = -1, .lock = PTHREAD_MUTEX_INITIALIZER, .copy = -1};
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0)
        return source;
    if (S_ISREG(input.st_mode))
        source.file_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)) {
        source.path = store_scratch_path(store);
        source.copy = open(source.path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (source.copy < 0)
            store_fail_to_write(store, source.path);
    }
    return source;
}

void input_source_close(input_source *source)
{
    close(source->copy);
    free(source->path);
}

static void copy_next_piece(input_source *source, int32_t milliseconds)
{
    bool is_open = source->copy >= 0 && !source->has_ended;
    if (poll(&(struct pollfd){is_open ? STDIN_FILENO : -1, POLLIN, 0}, 1, milliseconds) <= 0)
        return;
    char bytes[PIECE];
    errno = 0;
    ssize_t size = read(STDIN_FILENO, bytes, PIECE);
    source->has_ended = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
    if (size > 0 && write(source->copy, bytes, (size_t)size) != size)
        store_fail(source->store, "cannot keep a copy of standard input: %s", strerror(errno ? errno : ENOSPC));
    source->copied += size > 0 ? (uint64_t)size : 0;
}

/* Other machines must see all of the copy under its new name. */
static void move_copy(input_source *source)
{
    char *path = store_top_path(source->store, "%s", source->has_ended ? ARRIVED : ARRIVING);
    if (fdatasync(source->copy) != 0 || rename(source->path, path) != 0)
        store_fail_to_write(source->store, path);
    free(source->path);
    source->path = path;
}

const char *input_share(input_source *source)
{
    if (source->copy >= 0)
        move_copy(source);
    if (source->file_offset >= 0 && !source->path) {
        object_writer copy = object_begin(source->store);
        object_append_file(&copy, STDIN_FILENO, (uint64_t)source->file_offset, UINT64_MAX, "standard input");
        if (close(copy.file) != 0)
            store_fail_to_write(source->store, copy.path);
        source->path = copy.path;
    }
    return source->file_offset >= 0 ? source->path : "/dev/null";
}

void input_relay(input_source *source, int32_t milliseconds)
{
    bool had_ended = source->has_ended;
    copy_next_piece(source, milliseconds);
    if (source->has_ended && !had_ended)
        move_copy(source);
}

void input_follow_shared(input_source *source)
{
    SCOPED char *part_path = store_top_path(source->store, ARRIVING),
                *whole_path = store_top_path(source->store, ARRIVED);
    source->follows_shared = access(part_path, F_OK) == 0 || access(whole_path, F_OK) == 0;
}

input_feed input_open(input_source *source)
{
    int ends[2] = {-1, -1};
    if (source->copy < 0 && !source->follows_shared)
        ends[0] = open(source->file_offset >= 0 ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
    else if (pipe2(ends, O_CLOEXEC) == 0)
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
    if (ends[0] < 0)
        store_fail(source->store, "cannot give standard input to a run: %s", strerror(errno));
    else if (source->file_offset > 0)
        lseek(ends[0], source->file_offset, SEEK_SET);
    return (input_feed){source, ends[0], ends[1], 0};
}

/* These two return how many bytes lie at the offset, 0 for none yet, or -1 at the end. The shared copy is
 * opened anew each time, since NFS shows another machine's writes only then. */
static ssize_t fetch_shared(input_source *source, char bytes[PIECE], uint64_t offset)
{
    SCOPED char *whole_path = store_top_path(source->store, ARRIVED),
                *part_path = store_top_path(source->store, ARRIVING);
    int whole = open(whole_path, O_RDONLY | O_CLOEXEC),
        file = whole >= 0 ? whole : open(part_path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file >= 0 ? pread(file, bytes, PIECE, (off_t)offset) : 0;
    if (size < 0)
        store_fail(source->store, "cannot read the copy of standard input: %s", strerror(errno));
    close(file);
    return size == 0 && whole >= 0 ? -1 : size;
}

static ssize_t fetch_own(input_source *source, char bytes[PIECE], uint64_t offset)
{
    pthread_mutex_lock(&source->lock);
    if (offset == source->copied)
        copy_next_piece(source, 0);
    ssize_t size =
        offset < source->copied ? pread(source->copy, bytes, PIECE, (off_t)offset) : -source->has_ended;
    pthread_mutex_unlock(&source->lock);
    return size;
}

struct pollfd input_pump(input_feed *feed)
{
    char bytes[PIECE];
    bool follows_shared = feed->source->follows_shared;
    while (feed->own_end >= 0) {
        ssize_t size = (follows_shared ? fetch_shared : fetch_own)(feed->source, bytes, feed->fed);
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
    close(feed->own_end);
    feed->own_end = -1;
}

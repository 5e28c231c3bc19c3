#include "sweep/execute/escapes.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_SEARCH = 3, MOST_SEARCHED = 20000 };

typedef struct {
    const output_file *file;
    int original; /* an unlinked copy, or -1 where the file did not exist */
    struct stat status;
} watched_file;

static LIST(watched_file) watched;
static bool were_collected;

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool copy_file(int to, int from, off_t size)
{
    for (off_t offset = 0; offset < size;)
        if (sendfile(to, from, &offset, (size_t)(size - offset)) <= 0)
            return false;
    return true;
}

/* Restoring a file restores its time, so any other time means that a run wrote it. */
static bool was_written(const watched_file *entry)
{
    struct stat now;
    if (stat(entry->file->path, &now) != 0)
        return false;
    return entry->original < 0 || now.st_size != entry->status.st_size ||
           memcmp(&now.st_mtim, &entry->status.st_mtim, sizeof now.st_mtim) != 0;
}

static bool restore(const watched_file *entry)
{
    const char *path = entry->file->path;
    if (entry->original < 0)
        return !was_written(entry) || unlink(path) == 0;
    if (!was_written(entry) && access(path, F_OK) == 0)
        return true;
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, entry->status.st_mode);
    bool is_restored = file >= 0 && copy_file(file, entry->original, entry->status.st_size) &&
                       futimens(file, (struct timespec[]){entry->status.st_atim, entry->status.st_mtim}) == 0;
    return file >= 0 && close(file) == 0 && is_restored;
}

static void restore_all(void)
{
    for (size_t i = 0; i < watched.count; i++)
        restore(&watched.items[i]);
}

static int copy_aside(const char *path, const struct stat *status)
{
    char *copy_path = store_scratch_path();
    int file = open(path, O_RDONLY | O_CLOEXEC), copy = open(copy_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || copy < 0 || !copy_file(copy, file, status->st_size))
        fail("cannot keep a copy of %s: %s", path, strerror(errno));
    close(file);
    unlink(copy_path);
    free(copy_path);
    return copy;
}

void escapes_watch(const sweep_options *options)
{
    for (size_t i = 0; i < options->outputs.count; i++) {
        watched_file entry = {&options->outputs.items[i], -1, {0}};
        if (stat(entry.file->path, &entry.status) == 0) {
            if (!S_ISREG(entry.status.st_mode))
                fail("--output: '%s' is not a regular file", entry.file->path);
            entry.original = copy_aside(entry.file->path, &entry.status);
        }
        LIST_ADD(watched, entry);
    }
    on_failure(restore_all);
}

bool escapes_were_collected(void)
{
    return were_collected;
}

void escapes_collect(run *into)
{
    for (size_t i = 0; i < watched.count; i++) {
        const watched_file *entry = &watched.items[i];
        const char *path = entry->file->path;
        if (was_written(entry))
            were_collected = true;
        if (!into->is_trial && was_written(entry)) {
            int file = open(path, O_RDONLY | O_CLOEXEC);
            if (file < 0)
                fail("cannot read %s: %s", path, strerror(errno));
            object_writer writer = object_begin();
            object_append_file(&writer, file, 0, UINT64_MAX, path);
            close(file);
            LIST_ADD(into->outputs, (run_output){.kind = OUTPUT_FILE,
                                                 .name = printable(path, strlen(path)),
                                                 .type = entry->file->type,
                                                 .values = object_end(&writer)});
        }
        if (!restore(entry))
            fail("cannot put %s back as it was: %s", path, strerror(errno));
    }
}

static struct {
    struct timespec since;
    size_t visited;
    char *found;
} search;

static bool is_own_stream(const struct stat *status)
{
    struct stat stream;
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
        if (fstat(file, &stream) == 0 && stream.st_ino == status->st_ino && stream.st_dev == status->st_dev)
            return true;
    return false;
}

static bool holds_sweep(const char *directory)
{
    char *description = format_text("%s/sweep.json", directory);
    bool exists = access(description, F_OK) == 0;
    free(description);
    return exists;
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    if (kind == FTW_D && walk->level > 0 &&
        (walk->level >= DEEPEST_SEARCH || path[walk->base] == '.' || holds_sweep(path)))
        return FTW_SKIP_SUBTREE;
    if (kind == FTW_F && S_ISREG(status->st_mode) && is_later(status->st_mtim, search.since) &&
        !is_own_stream(status))
        search.found = printable(path + 2, strlen(path + 2));
    return search.found || ++search.visited > MOST_SEARCHED ? FTW_STOP : FTW_CONTINUE;
}

char *escapes_find_unnamed(struct timespec since)
{
    search.since = since;
    nftw(".", visit, DEEPEST_SEARCH, FTW_PHYS | FTW_MOUNT | FTW_ACTIONRETVAL);
    return search.found;
}

/* The functions that list a directory. A stream stays libc's own; where the view lists it instead, the stream's
 * position counts the names given, so that rewinding and seeking need no stand-ins. */
#include "interposer/preload/base/detector.h"
#include "interposer/preload/files/stand_ins.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static DIR *open_directory(int at, const char *path)
{
    int file = (int)VIEW_CALL(openat, at, path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    DIR *stream = file < 0 ? NULL : fdopendir(file);
    if (file >= 0 && !stream)
        RIFFLE_KERNEL(close, file);
    return stream;
}
STAND_IN(DIR *, opendir, (const char *path), (path), open_directory(AT_FDCWD, path))

static int64_t begin_listing(riffle_listing *listing, int file)
{
    riffle_entry *directory = riffle_workspace_take();
    if (!directory)
        return -ENOMEM;
    directory->guest = (riffle_guest){0};
    riffle_listing_free(listing);
    int64_t status = riffle_entry_find_open(directory, file);
    if (status == 0 && riffle_listing_is_needed(directory))
        status = riffle_listing_make(listing, directory);
    riffle_workspace_release(directory);
    return status;
}

static struct dirent *read_name(DIR *stream)
{
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_listing *listing = riffle_listing_of((riffle_guest){0}, dirfd(stream));
    size_t place = (size_t)telldir(stream);
    int64_t status = !listing ? -ENOMEM : place == 0 ? begin_listing(listing, dirfd(stream)) : 0;
    riffle_detector_look_away(was_looking_away);
    if (riffle_files_result(status) != 0 || !listing)
        return NULL;
    if (!listing->is_made)
        return RIFFLE_REAL(readdir)(stream);
    if (place >= listing->count)
        return NULL;
    seekdir(stream, (long)place + 1);
    return (struct dirent *)listing->names[place];
}
STAND_IN_64(struct dirent *, readdir, (DIR * stream), (stream), read_name(stream))

RIFFLE_EXPORT int readdir_r(DIR *stream, struct dirent *buffer, struct dirent **answer)
{
    int callers_errno = errno;
    errno = 0;
    const struct dirent *name = readdir(stream);
    int error = errno;
    *answer = name ? memcpy(buffer, name, offsetof(struct dirent, d_name) + strlen(name->d_name) + 1) : NULL;
    errno = callers_errno;
    return name ? 0 : error;
}
RIFFLE_OTHER_NAME(readdir64_r, readdir_r)

typedef int name_filter(const struct dirent *name);
typedef int name_order(const struct dirent **a, const struct dirent **b);

static int scan(int at, const char *path, struct dirent ***names, name_filter *keeps, name_order *order)
{
    DIR *stream = open_directory(at, path);
    riffle_listing kept = {0};
    int64_t status = 0;
    if (!stream)
        return -1;
    for (const struct dirent *name; status == 0 && (name = readdir(stream));)
        status = !keeps || keeps(name) ? riffle_listing_add(&kept, (const struct dirent64 *)name) : 0;
    closedir(stream);
    if (status != 0)
        riffle_listing_free(&kept);
    if (order && kept.count > 1)
        qsort(kept.names, kept.count, sizeof(struct dirent *), (__compar_fn_t)order);
    *names = (struct dirent **)kept.names;
    return (int)riffle_files_result(status ? status : (int64_t)kept.count);
}

STAND_IN_64(int, scandir, (const char *path, struct dirent ***names, name_filter *keeps, name_order *order),
            (path, names, keeps, order), scan(AT_FDCWD, path, names, keeps, order))
STAND_IN_64(int, scandirat,
            (int at, const char *path, struct dirent ***names, name_filter *keeps, name_order *order),
            (at, path, names, keeps, order), scan(at, path, names, keeps, order))

RIFFLE_EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    if (riffle_view_is_active() && !(flags & GLOB_ALTDIRFUNC)) {
        flags |= GLOB_ALTDIRFUNC;
        /* These differ only in the type of the pointer to a stream. */
        found->gl_opendir = (void *)opendir;
        found->gl_readdir = (void *)readdir;
        found->gl_closedir = (void *)closedir;
        found->gl_stat = stat;
        found->gl_lstat = lstat;
    }
    return RIFFLE_REAL(glob)(pattern, flags, on_error, found);
}
RIFFLE_OTHER_NAME(glob64, glob)

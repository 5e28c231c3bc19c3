/* The folder that holds a run's private view of the files.
 *
 * The view has two layers. The user's layer is the real file system, and is only read. The run's own layer
 * holds each file that the run has made or changed. A mark hides each of the user's names that the run has
 * removed. All of it is on disk, so every process of a run shares it.
 *
 * Paths are absolute and free of links. A "seen" path is the one that the program knows, with "" for the root.
 * Here and in the rest of the view, a failure is a negated errno. */
#ifndef RIFFLE_VIEW_FOLDER_H
#define RIFFLE_VIEW_FOLDER_H

#include "interposer/abi/view_format.h"
#include "interposer/preload/base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* A link here hides the user's entry. A directory here holds the mode and times that the run gave to one of the
 * user's directories, which are never copied. */
#define RIFFLE_VIEW_MARKS "/marks"

/* Returns from the calling function where this step fails. */
#define RIFFLE_TRY(step)          \
    do {                          \
        int64_t failure = (step); \
        if (failure != 0)         \
            return failure;       \
    } while (0)

/* False outside a sweep. */
bool riffle_view_is_active(void);
/* False until the run first changes a file. Until then the kernel's answers are the view's. */
bool riffle_view_is_touched(void);
const char *riffle_view_folder(void);
/* The folder, or its counterpart in memory, that holds the own layer at this path. */
const char *riffle_view_folder_for(const char *seen);
riffle_view_state *riffle_view_shared_state(void);

/* The rest of `path` where it is `folder` or lies below it, and otherwise NULL. */
const char *riffle_path_below(const char *path, const char *folder);
__attribute__((format(printf, 2, 3))) int64_t riffle_path_make(char path[PATH_MAX], const char *format, ...);
/* 1 or 2 where the first name in a relative path is "." or "..", and otherwise 0. */
size_t riffle_leading_dots(const char *path);

/* Cuts off the last name. */
void riffle_path_go_up(char *path);

int64_t riffle_view_own_path(char path[PATH_MAX], const char *seen);
/* Turns a path that the kernel gave into the seen one. True where it lay in the own layer. */
bool riffle_view_unmap(char *path);
/* Whether riffle or a launcher keeps its own files there, which all processes must share. */
bool riffle_view_is_exempt(const char *seen);
/* Whether a listing of this directory must leave out that name, because it is riffle's. NULL stands for any. */
bool riffle_view_conceals(const char *seen, const char *name);

/* Makes the directories above a path within the folder. */
int64_t riffle_view_make_parents(char *path);
/* `kind` is a folder of marks. All three leave the mark's path in `path`, and the first returns that. */
char *riffle_view_mark_path(char path[PATH_MAX], const char *kind, const char *seen);
bool riffle_view_has_mark(char path[PATH_MAX], const char *kind, const char *seen);
int64_t riffle_view_add_mark(char path[PATH_MAX], const char *kind, const char *seen, const char *text);

/* Takes each name that the run writes to, and remembers whether any was a shared library's. */
void riffle_view_note_name(char spare[PATH_MAX], const char *seen);
bool riffle_view_has_libraries(char spare[PATH_MAX]);

/* One lock for the whole run. Signals wait while it is held, since a handler may need it too. */
typedef struct {
    int64_t file;
    uint64_t mask;
} riffle_view_lock;

riffle_view_lock riffle_view_take_lock(char spare[PATH_MAX]);
void riffle_view_release_lock(riffle_view_lock lock);

static inline const char *riffle_path_or_root(const char *seen)
{
    return *seen ? seen : "/";
}

static inline int64_t riffle_lstat(const char *path, struct stat *status)
{
    return RIFFLE_KERNEL(lstat, riffle_path_or_root(path), status);
}

/* Terminates the target, and returns its length. */
static inline int64_t riffle_readlink(char target[PATH_MAX], const char *path)
{
    int64_t length = RIFFLE_KERNEL(readlink, path, target, PATH_MAX - 1);
    target[length < 0 ? 0 : length] = '\0';
    return length;
}

static inline bool riffle_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

#endif

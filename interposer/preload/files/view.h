/* A run's private view of the file system: it reads the user's files, and all that it writes goes to a folder
 * of its own.
 *
 * That folder mirrors absolute paths below "files", and keeps a marker below "gone" for each of the user's
 * files that the run has removed. All state is on disk, so every process of a run shares it. */
#ifndef RIFFLE_FILES_VIEW_H
#define RIFFLE_FILES_VIEW_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* What a call is about to do with a path. Combine them with |. */
enum {
    RIFFLE_VIEW_FOLLOWS = 1,  /* a final symbolic link */
    RIFFLE_VIEW_CHANGES = 2,  /* a file that exists */
    RIFFLE_VIEW_DISCARDS = 4, /* its contents, so they need no copy */
    RIFFLE_VIEW_CREATES = 8,
    RIFFLE_VIEW_REMOVES = 16
};

typedef struct {
    char seen[PATH_MAX]; /* the absolute path without links, as the program knows it; empty outside the view */
    char actual[PATH_MAX]; /* what to give the system */
    bool is_own, is_users; /* which of the two holds it; both may */
    struct stat status;
} riffle_view_entry;

/* False outside a sweep, and for code whose files are never results. */
bool riffle_view_applies_to(const void *caller);

/* Returns the path to give the system, having made room for it or copied it as `intent` needs; or NULL, with
 * errno set. */
const char *riffle_view_find(riffle_view_entry *entry, int32_t directory, const char *path, uint32_t intent);

/* Hides the user's file of that name from the rest of the run. */
void riffle_view_hide(const riffle_view_entry *entry);

/* As unlinkat, within the view. */
int riffle_view_remove(int at, const char *path, int flags);

/* A directory to list in place of this one. Where the run has changed it, that is one of empty stand-ins. */
const char *riffle_view_listing(riffle_view_entry *entry, const char *actual);

/* Turns a path that the system gave into the one that the program knows. */
void riffle_view_unmap(char *path);

#endif

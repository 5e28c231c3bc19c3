/* What a path leads to in the view, found as the kernel would find it, but through both layers. */
#ifndef RIFFLE_VIEW_ENTRY_H
#define RIFFLE_VIEW_ENTRY_H

#include "interposer/preload/files/view/folder.h"

#include <stddef.h>

/* guest.c. The thread that a call on files comes from: the calling thread itself, or one that the tracer has
 * stopped. */

/* All zeros is the calling thread. */
typedef struct {
    pid_t process, thread;
} riffle_guest;

/* These three return 0 or a negated errno. */
int64_t riffle_guest_read(riffle_guest guest, void *bytes, int64_t address, size_t size);
int64_t riffle_guest_write(riffle_guest guest, int64_t address, const void *bytes, size_t size);
int64_t riffle_guest_read_text(riffle_guest guest, char *text, size_t room, int64_t address);

enum { RIFFLE_PROC_PATH_SIZE = 48 };

/* The path of the guest's `name` in /proc. */
char *riffle_guest_proc_path(char path[RIFFLE_PROC_PATH_SIZE], riffle_guest guest, const char *name);
/* The link there for a descriptor, or for the working directory where that is AT_FDCWD. */
void riffle_guest_file_link(char path[RIFFLE_PROC_PATH_SIZE], riffle_guest guest, int32_t file);

/* The name of its program, for messages. Points into `spare`. */
const char *riffle_guest_name(char spare[PATH_MAX], riffle_guest guest);

/* Too large for a small stack, so it lives in a workspace. */
typedef struct {
    riffle_guest guest;
    char seen[PATH_MAX];
    char actual[PATH_MAX];                 /* what to give the kernel */
    char given[PATH_MAX], spare[PATH_MAX]; /* the path to find; once it is found, both are free for any use */
    struct stat status;
    /* Both may hold it. A file is then the run's copy. A directory stays the user's, so that it keeps its
     * identity when the run first writes in it. */
    bool is_own, is_users;
    bool has_attributes; /* a directory of the user's whose mode and times are kept in a mark */
    bool is_outside;     /* of the view: in /proc or /sys, exempt, or an open file with no name */
    bool is_diverted;    /* the kernel might find something else at the path given */
    bool parent_is_own, parent_is_users, parent_has_attributes;
    bool ends_in_slash, ends_in_dots;
} riffle_entry;

typedef enum {
    RIFFLE_FOLLOWS,
    RIFFLE_FOLLOWS_TO_READ,  /* which may stop at the link of an open file in /proc */
    RIFFLE_STOPS_AT_LINK,    /* unless a slash ends the path */
    RIFFLE_NAMES_LINK_ITSELF /* even then, as the calls that make and remove names do; they judge that slash */
} riffle_last_link;

/* Finds `entry->given`, relative to the guest's descriptor. The last name may be missing. */
int64_t riffle_entry_find(riffle_entry *entry, int32_t directory, riffle_last_link last_link);
/* Finds an open file, or the working directory. It is missing where the run has removed it from the user's
 * layer. */
int64_t riffle_entry_find_open(riffle_entry *entry, int32_t file);
/* Finds a name in a directory that was found. */
int64_t riffle_entry_find_child(riffle_entry *child, const riffle_entry *parent, const char *name);

static inline bool riffle_entry_exists(const riffle_entry *entry)
{
    return entry->is_own || entry->is_users;
}

/* For an open file: false where it never had a name, or the run has removed that. */
static inline bool riffle_entry_has_name(const riffle_entry *entry)
{
    return entry->is_outside ? entry->seen[0] != '\0' : riffle_entry_exists(entry);
}

/* Whether a slash follows the name of something that is no directory. */
static inline bool riffle_entry_has_wrong_slash(const riffle_entry *entry)
{
    return entry->ends_in_slash && riffle_entry_exists(entry) && !S_ISDIR(entry->status.st_mode);
}

/* As `access`. */
int64_t riffle_entry_check_access(riffle_entry *entry, int32_t mode);
/* Checks that the guest may change the entry's directory, and makes that in the own layer. */
int64_t riffle_entry_make_room(riffle_entry *entry);
/* Hides the user's entry. `has_moved` says that it lives on in the own layer, under another name. */
int64_t riffle_entry_hide(riffle_entry *entry, bool has_moved);

/* From a pool, since programs call from small stacks and from signal handlers. */
void *riffle_workspace_take(void);
void riffle_workspace_release(void *workspace); /* takes NULL too */
enum { RIFFLE_WORKSPACE_SIZE = 2 * sizeof(riffle_entry) + 1024 };

#endif

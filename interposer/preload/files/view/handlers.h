/* What the view does before and after each kind of call (see call.h), and the steps that these share. */
#ifndef RIFFLE_VIEW_HANDLERS_H
#define RIFFLE_VIEW_HANDLERS_H

#include "interposer/preload/files/view/call.h"

typedef int64_t riffle_before_call(riffle_call *call);
typedef int64_t riffle_after_call(riffle_call *call, int64_t result);

/* reading.c */
riffle_before_call riffle_before_look, riffle_before_readlink, riffle_before_getcwd, riffle_before_getdents;
riffle_after_call riffle_after_stat, riffle_after_statx, riffle_after_getdents;

/* writing.c */
riffle_before_call riffle_before_open, riffle_before_openat2, riffle_before_make, riffle_before_set_attributes,
    riffle_before_truncate, riffle_before_watch;
riffle_after_call riffle_after_change;

/* names.c */
riffle_before_call riffle_before_remove, riffle_before_rename, riffle_before_link;

/* sockets.c */
riffle_before_call riffle_before_bind, riffle_before_connect, riffle_before_socket_name;
riffle_after_call riffle_after_bind, riffle_after_connect, riffle_after_socket_name;

/* ipc.c */
riffle_before_call riffle_before_ipc_key, riffle_before_queue_name, riffle_before_flock;

/* copies.c copies the user's entries into the own layer, before the run changes them. */
typedef enum {
    RIFFLE_WHOLE_CONTENTS,
    RIFFLE_CONTENTS_LATER, /* the call reads none, so a large file's copy may stay hollow until one does */
    RIFFLE_NO_CONTENTS     /* the call discards them */
} riffle_contents;

/* Makes the entry, which exists and is no directory, the run's own, with that much of its contents. */
int64_t riffle_copy_up(riffle_entry *entry, riffle_contents contents);
/* Before a call that changes nothing: the run may have changed the file through another hard link. */
int64_t riffle_copy_catch_up(riffle_entry *entry, riffle_contents contents);
/* The file is leaving this name, so the marks of its copy no longer apply. */
void riffle_copy_forget(riffle_entry *entry);
/* Makes the mark in which a directory of the user's keeps its mode and times. */
int64_t riffle_copy_attributes(riffle_entry *entry);
/* Gives a file that the view has made the mode, times and, as far as allowed, the owner of the original. */
void riffle_copy_status(const char *path, const struct stat *original);

/* Programs check that a file is still the one that they saw, so a copy shows its original's inode. */
void riffle_copy_note_identity(char spare[PATH_MAX], const char *copy, const struct stat *original);
void riffle_copy_show_identity(struct stat *status, char spare[PATH_MAX]);

/* file_times.c holds the times of files. */
/* `date` is the guest's riffle_clock_date_for_files. `file` is -1 where none is open. */
void riffle_times_stamp_file(const char *path, int64_t file, int64_t date);
void riffle_times_stamp_parent(riffle_entry *entry, int64_t date);

void riffle_times_hold(struct stat *status);
/* Takes the mode and times of a directory of the user's from where the run has changed them. */
void riffle_times_update_directory(struct stat *status, riffle_entry *entry);

#endif

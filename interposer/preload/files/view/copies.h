/* Copies the user's entries into the own layer, before the run changes them. */
#ifndef RIFFLE_VIEW_COPIES_H
#define RIFFLE_VIEW_COPIES_H

#include "interposer/preload/files/view/entry.h"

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

/* Programs check that a file is still the one that they saw, so a copy shows its original's inode and device.
 */
void riffle_copy_note_identity(char spare[PATH_MAX], const char *copy, const struct stat *original);
void riffle_copy_show_identity(struct stat *status, char spare[PATH_MAX]);

#endif

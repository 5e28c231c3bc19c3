/* Holds the times of files, as the clock is held. A time from the real clock would differ in every run, and lie
 * years before the run's own date.
 *
 * Each file that the run opens to write, and each directory whose names it changes, gets a stamp: the held
 * date, made later than every stamp before it. It is kept as the time of last access, which the kernel leaves
 * alone while it lies in the future. Any time that the real clock gave during the run then reads as the stamp.
 */
#ifndef RIFFLE_VIEW_FILE_TIMES_H
#define RIFFLE_VIEW_FILE_TIMES_H

#include "interposer/preload/files/view/entry.h"

/* `date` is the guest's riffle_clock_date_for_files. */
void riffle_times_stamp_file(const char *path, int64_t file,
                             int64_t date); /* `file` is -1 where none is open */
void riffle_times_stamp_parent(riffle_entry *entry, int64_t date);

void riffle_times_hold(struct stat *status);
/* Takes the mode and times of a directory of the user's from where the run has changed them. */
void riffle_times_update_directory(struct stat *status, riffle_entry *entry);

#endif

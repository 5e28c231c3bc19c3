/* The thread that a call on files comes from: the calling thread itself, or one that the tracer has stopped. */
#ifndef RIFFLE_VIEW_GUEST_H
#define RIFFLE_VIEW_GUEST_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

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

#endif

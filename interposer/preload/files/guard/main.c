/* riffle-guard, which runs without the preload, in one of two parts:
 *
 *   riffle-guard LD_PRELOAD=… PROGRAM [ARG…]   puts itself under the guard, and becomes the program
 *   riffle-guard --trace THREAD [follow]       the tracer; standard input is a socket to that thread */
#include "interposer/preload/base/record.h"
#include "interposer/preload/files/guard/tracer.h"
#include "interposer/preload/files/start/start.h"
#include "interposer/preload/files/start/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { EXIT_CANNOT_START = 127 };

#define QUEUES "/dev/mqueue"
enum { QUEUES_MAGIC = 0x19800202 };

/* From linux/landlock.h, which older systems lack. */
enum { CREATE_RULESET = 444, ADD_RULE, RESTRICT_SELF, ASK_VERSION = 1, RULE_PATH_BENEATH = 1 };
enum {
    WRITE_FILE = 1 << 1,
    REMOVE_OR_MAKE = (1 << 13) - (1 << 4),
    REFER = 1 << 13,   /* from version 2; before it, no file may move to another directory */
    TRUNCATE = 1 << 14 /* from version 3 */
};

static void allow(int64_t rules, const char *folder, uint64_t rights)
{
    struct __attribute__((packed)) {
        uint64_t rights;
        int32_t folder;
    } rule = {rights, (int32_t)RIFFLE_KERNEL(open, folder, O_PATH | O_CLOEXEC)};
    riffle_kernel_call(ADD_RULE, (int64_t[6]){rules, RULE_PATH_BENEATH, (int64_t)&rule});
    RIFFLE_KERNEL(close, rule.folder);
}

/* Landlock takes a message queue for a file, which a rule can cover only where their file system is mounted. */
static bool can_allow_queues(void)
{
    struct statfs system;
    return RIFFLE_KERNEL(statfs, QUEUES, &system) == 0 && system.f_type == QUEUES_MAGIC;
}

/* The second line of defence: where the kernel has Landlock, it denies every write outside the sweep's scratch
 * folder and /dev/shm, even one that riffle makes by mistake. It needs the no_new_privs that the filter sets.
 */
static void confine_with_landlock(void)
{
    int64_t version = riffle_kernel_call(CREATE_RULESET, (int64_t[6]){0, 0, ASK_VERSION});
    uint64_t writing = (can_allow_queues() ? WRITE_FILE : 0) | (version >= 3 ? TRUNCATE : 0),
             all = writing | REMOVE_OR_MAKE | REFER;
    int64_t rules =
        version < 2 ? -1 : riffle_kernel_call(CREATE_RULESET, (int64_t[6]){(int64_t)&all, sizeof all});
    if (rules < 0)
        return;
    char scratch[PATH_MAX];
    riffle_path_make(scratch, "%s", riffle_view_folder());
    riffle_path_go_up(scratch);
    allow(rules, scratch, all);
    allow(rules, RIFFLE_VIEW_SHARED_MEMORY, all);
    allow(rules, "/dev", writing);
    allow(rules, QUEUES, writing);
    allow(rules, "/proc", writing);
    allow(rules, "/sys", writing);
    riffle_kernel_call(RESTRICT_SELF, (int64_t[6]){rules});
    RIFFLE_KERNEL(close, rules);
}

static int32_t start(char *preload, char **command)
{
    int64_t status = riffle_filter_install();
    if (status != 0)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "this system has no seccomp filters (%s), so riffle cannot guard your files",
                           strerror((int)-status));
    confine_with_landlock();
    putenv(preload);
    status = riffle_exec_searching(command[0], command, environ, true);
    riffle_view_shared_state()->start_error = (int32_t)-status;
    return EXIT_CANNOT_START;
}

int main(int count, char **arguments)
{
    if (count < 3 || !riffle_view_is_active()) {
        fputs(RIFFLE_GUARD_PROGRAM " is for riffle to start\n", stderr);
        return EXIT_FAILURE;
    }
    riffle_record_open();
    riffle_variables_remember();
    if (strcmp(arguments[1], "--trace") == 0)
        return riffle_tracer_run((pid_t)strtol(arguments[2], NULL, 10), count > 3);
    return start(arguments[1], arguments + 2);
}

/* The second line of defence: where the kernel has Landlock, it denies every write outside the sweep's scratch
 * folder and /dev/shm, even one that riffle makes by mistake. */
#include "interposer/preload/files/guard/guard.h"

#include "interposer/preload/files/view/folder.h"

#include <sys/statfs.h>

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

void riffle_landlock_confine(void)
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

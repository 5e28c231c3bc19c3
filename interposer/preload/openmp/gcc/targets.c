/* gcc's entry points for target and teams. On the host, a mapped variable is the original, so nothing moves. */
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/openmp/gcc/tasks.h"
#include "interposer/preload/openmp/league.h"

#include <string.h>

enum { FLAG_NOWAIT = 1 };

/* The data of a target region's task. The copies of its firstprivate variables follow. */
typedef struct {
    riffle_region_body *body;
    uint32_t thread_limit;
    void *addresses[];
} target_task;

/* Each argument is a word with a device, a name and a value, or has its value in the next. */
static uint32_t read_thread_limit(const intptr_t *arguments)
{
    enum { DEVICE = 0x7f, VALUE_FOLLOWS = 0x80, NAME = 0xff00, THREAD_LIMIT = 0x200, VALUE_SHIFT = 16 };
    while (arguments && *arguments) {
        intptr_t word = *arguments++, value = word & VALUE_FOLLOWS ? *arguments++ : word >> VALUE_SHIFT;
        if ((word & (DEVICE | NAME)) == THREAD_LIMIT)
            return value < 0 ? 0 : value < INT32_MAX ? (uint32_t)value : INT32_MAX;
    }
    return 0;
}

/* For a variable that the runtime must copy; 0 for any other. */
static size_t alignment_of_copy(uint16_t kind, const void *address)
{
    enum { FIRSTPRIVATE = 12 };
    return (kind & 0xff) == FIRSTPRIVATE && address ? (size_t)1 << (kind >> 8) : 0;
}

static void run_target(void *data)
{
    RIFFLE_IN_CORE;
    target_task *target = data;
    riffle_league_run_target(self, target->body, target->addresses, target->thread_limit);
}

RIFFLE_EXPORT void GOMP_target_ext(int32_t device, riffle_region_body *body, size_t count,
                                   void *const *addresses, const size_t *sizes, const uint16_t *kinds,
                                   uint32_t flags, void *const *dependences, const intptr_t *arguments)
{
    RIFFLE_IN_CORE;
    (void)device;
    size_t size = sizeof(target_task) + count * sizeof(void *);
    for (size_t i = 0; i < count; i++)
        if (alignment_of_copy(kinds[i], addresses[i]))
            size += alignment_of_copy(kinds[i], addresses[i]) + sizes[i];
    target_task *target = riffle_task_create(self, run_target, size, 0, false);
    target->body = body;
    target->thread_limit = read_thread_limit(arguments);
    char *room = (char *)&target->addresses[count];
    for (size_t i = 0; i < count; i++) {
        size_t alignment = alignment_of_copy(kinds[i], addresses[i]);
        target->addresses[i] = addresses[i];
        if (alignment) {
            room += -(uintptr_t)room % alignment;
            target->addresses[i] = memcpy(room, addresses[i], sizes[i]);
            room += sizes[i];
        }
    }
    riffle_task *task = riffle_task_of(target);
    riffle_task_name(task, body);
    riffle_gomp_add_dependences(task, dependences);
    if (flags & FLAG_NOWAIT)
        riffle_task_make_asynchronous(task);
    riffle_task_submit(self, task, flags & FLAG_NOWAIT);
}

/* From gcc 4.9 and 5. */
RIFFLE_EXPORT void GOMP_target(int32_t device, riffle_region_body *body, const void *table, size_t count,
                               void *addresses)
{
    RIFFLE_IN_CORE;
    (void)device, (void)table, (void)count;
    riffle_league_run_target(self, body, addresses, 0);
}

RIFFLE_EXPORT void GOMP_target_update_ext(int32_t device, size_t count, const void *addresses,
                                          const void *sizes, const void *kinds, uint32_t flags,
                                          void *const *dependences)
{
    (void)device, (void)count, (void)addresses, (void)sizes, (void)kinds;
    if (dependences)
        riffle_gomp_submit_empty(dependences, flags & FLAG_NOWAIT);
}
RIFFLE_ALIAS(GOMP_target_enter_exit_data, GOMP_target_update_ext)

RIFFLE_EXPORT void GOMP_target_data_ext(void)
{
}
RIFFLE_ALIASES(GOMP_target_data_ext, GOMP_target_data, GOMP_target_end_data, GOMP_target_update)

RIFFLE_EXPORT void GOMP_teams_reg(riffle_region_body *body, void *data, uint32_t size, uint32_t thread_limit)
{
    RIFFLE_IN_CORE;
    riffle_league_run(self, body, body, data, (riffle_league_clauses){size, size, thread_limit});
}

RIFFLE_EXPORT bool GOMP_teams4(uint32_t fewest, uint32_t most, uint32_t thread_limit, bool is_first)
{
    RIFFLE_IN_CORE;
    return riffle_league_step(self, (riffle_league_clauses){fewest, most, thread_limit}, is_first);
}

/* Before gcc 12, the body of a target region has no loop over its teams, so the host can run only one. */
RIFFLE_EXPORT void GOMP_teams(uint32_t most, uint32_t thread_limit)
{
    static riffle_run_counter calls;
    if (most != 1 && riffle_run_count(&calls) == 0)
        riffle_record_say(RIFFLE_CHUNK_LASTING_GAP,
                          "the number and order of teams in a target region; build with gcc 12 or later");
    if (thread_limit)
        riffle_member_self()->settings.thread_limit = thread_limit < INT32_MAX ? thread_limit : INT32_MAX;
}

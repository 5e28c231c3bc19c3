/* gcc's entry points for tasks and taskloops. */
#include "interposer/preload/openmp/gcc/tasks.h"

#include "interposer/abi/runtime.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/gcc/reductions.h"

enum {
    FLAG_FINAL = 1 << 1,
    FLAG_DEPEND = 1 << 3,
    FLAG_UPWARD = 1 << 8,
    FLAG_GRAINSIZE = 1 << 9,
    FLAG_IF = 1 << 10,
    FLAG_NOGROUP = 1 << 11,
    FLAG_REDUCTION = 1 << 12,
    FLAG_DETACH = 1 << 13,
    FLAG_STRICT = 1 << 14
};

typedef void data_copier(void *to, void *from);

/* As a depend object numbers it. */
static riffle_dependence_kind kind_of(uintptr_t code)
{
    enum { IN = 1, MUTEXINOUTSET = 4, INOUTSET = 5 };
    if (code == MUTEXINOUTSET)
        return RIFFLE_DEPEND_EXCLUSIVE;
    return code == IN ? RIFFLE_DEPEND_IN : code == INOUTSET ? RIFFLE_DEPEND_SET : RIFFLE_DEPEND_OUT;
}

/* The old layout is {count, writers, addresses…}. The new one is {0, count, writers, exclusives, readers,
 * addresses…}, followed by pointers to depend objects. */
void riffle_gomp_add_dependences(riffle_task *task, void *const *list)
{
    if (!list)
        return;
    bool is_new = !list[0];
    uintptr_t count = (uintptr_t)list[is_new], writers_end = (uintptr_t)list[is_new + 1];
    uintptr_t exclusives_end = writers_end + (is_new ? (uintptr_t)list[3] : 0);
    uintptr_t readers_end = is_new ? exclusives_end + (uintptr_t)list[4] : count;
    void *const *addresses = list + (is_new ? 5 : 2);
    for (uintptr_t i = 0; i < count; i++) {
        void *const *object = addresses[i];
        if (i >= readers_end)
            riffle_task_add_dependence(task, object[0], kind_of((uintptr_t)object[1]));
        else if (i >= exclusives_end)
            riffle_task_add_dependence(task, addresses[i], RIFFLE_DEPEND_IN);
        else
            riffle_task_add_dependence(task, addresses[i],
                                       i < writers_end ? RIFFLE_DEPEND_OUT : RIFFLE_DEPEND_EXCLUSIVE);
    }
}

static void fill(void *own, void *data, data_copier *copy, size_t size)
{
    if (copy) {
        /* It runs the program's constructors, and the body has their destructors. */
        riffle_task_keep(riffle_task_of(own));
        riffle_core_leave();
        copy(own, data);
        riffle_core_enter();
    } else if (data) {
        memcpy(own, data, size);
    }
}

RIFFLE_EXPORT void GOMP_task(riffle_region_body *body, void *data, data_copier *copy, size_t size,
                             size_t alignment, bool may_defer, uint32_t flags, void *const *dependences,
                             int32_t priority, riffle_task **event)
{
    RIFFLE_IN_CORE;
    (void)priority;
    if (riffle_tasks_are_discarded(self) && !(flags & FLAG_DETACH))
        return;
    void *own = riffle_task_create(self, body, size, alignment, flags & FLAG_FINAL);
    riffle_task *task = riffle_task_of(own);
    if (flags & FLAG_DETACH) {
        riffle_task_detach(task);
        *event = task;
        /* The task's own copy of the handle comes first in its data. */
        if (data)
            *(riffle_task **)data = task;
    }
    fill(own, data, copy, size);
    if (flags & FLAG_DEPEND)
        riffle_gomp_add_dependences(task, dependences);
    riffle_task_submit(self, task, may_defer);
}

void riffle_gomp_submit_empty(void *const *dependences, bool may_defer)
{
    RIFFLE_IN_CORE;
    riffle_task *task = riffle_task_create_empty(self);
    riffle_gomp_add_dependences(task, dependences);
    riffle_task_submit(self, task, may_defer);
}

RIFFLE_EXPORT void GOMP_taskwait_depend(void *const *dependences)
{
    riffle_gomp_submit_empty(dependences, false);
}

RIFFLE_EXPORT void GOMP_taskwait_depend_nowait(void *const *dependences)
{
    riffle_gomp_submit_empty(dependences, true);
}

RIFFLE_EXPORT void GOMP_taskgroup_end(void)
{
    RIFFLE_IN_CORE;
    riffle_task_group_end(self);
}

typedef struct {
    uint64_t first, end;
    riffle_gomp_reductions *reductions;
} loop_data;

static void run_taskloop(riffle_region_body *body, loop_data *data, data_copier *copy, size_t size,
                         size_t alignment, uint32_t flags, uint64_t amount, uint64_t from, uint64_t trips,
                         uint64_t step)
{
    RIFFLE_IN_CORE;
    bool is_grain = flags & FLAG_GRAINSIZE;
    riffle_task_split split =
        riffle_task_loop_split(self, trips, is_grain ? amount : 0, is_grain ? 0 : amount, flags & FLAG_STRICT);
    if (!(flags & FLAG_NOGROUP))
        riffle_task_group_begin(self);
    if (flags & FLAG_REDUCTION)
        GOMP_taskgroup_reduction_register(data->reductions);
    for (uint64_t i = 0, done = 0; i < split.tasks; i++) {
        loop_data *own = riffle_task_create(self, body, size, alignment, flags & FLAG_FINAL);
        fill(own, data, copy, size);
        own->first = from + step * done;
        done = i + 1 == split.tasks ? trips : done + split.share + (i < split.extra);
        own->end = from + step * done;
        riffle_task_submit(self, riffle_task_of(own), flags & FLAG_IF);
    }
    if (!(flags & FLAG_NOGROUP))
        riffle_task_group_end(self);
}

#define TASKLOOP(name, trips)                                                                          \
    RIFFLE_EXPORT void name(riffle_region_body *body, loop_data *data, data_copier *copy, size_t size, \
                            size_t alignment, uint32_t flags, uint64_t amount, int32_t priority,       \
                            uint64_t from, uint64_t to, uint64_t step)                                 \
    {                                                                                                  \
        (void)priority;                                                                                \
        run_taskloop(body, data, copy, size, alignment, flags, amount, from, trips, step);             \
    }

TASKLOOP(GOMP_taskloop, riffle_loop_trips(from, to, (int64_t)step, true))
TASKLOOP(GOMP_taskloop_ull, riffle_worksharing_unsigned_trips((flags & FLAG_UPWARD), from, to, step))

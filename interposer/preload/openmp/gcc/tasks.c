/* gcc's entry points for tasks and taskloops. */
#include "interposer/preload/openmp/tasks.h"
#include "interposer/abi/runtime.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/gcc/reductions.h"

enum {
    FLAG_FINAL = 1 << 1,
    FLAG_DEPEND = 1 << 3,
    FLAG_GRAINSIZE = 1 << 9,
    FLAG_IF = 1 << 10,
    FLAG_NOGROUP = 1 << 11,
    FLAG_REDUCTION = 1 << 12,
    FLAG_DETACH = 1 << 13,
    FLAG_STRICT = 1 << 14,
    DEPEND_IN = 1
};

typedef void data_copier(void *to, void *from);

/* The old layout is {count, writers, addresses…}. The new one is {0, count, writers, exclusives, readers,
 * addresses…}, followed by pointers to depend objects. */
static void add_dependences(riffle_task *task, void *const *list)
{
    bool is_new = !list[0];
    uintptr_t count = (uintptr_t)list[is_new];
    uintptr_t writers = is_new ? (uintptr_t)list[2] + (uintptr_t)list[3] : (uintptr_t)list[1];
    uintptr_t plain = is_new ? writers + (uintptr_t)list[4] : count;
    void *const *addresses = list + (is_new ? 5 : 2);
    for (uintptr_t i = 0; i < count; i++) {
        void *const *object = addresses[i];
        if (i < plain)
            riffle_task_add_dependence(task, addresses[i], i < writers);
        else
            riffle_task_add_dependence(task, object[0], (uintptr_t)object[1] != DEPEND_IN);
    }
}

static void *create(riffle_member *self, riffle_region_body *body, void *data, data_copier *copy, size_t size,
                    size_t alignment, uint32_t flags)
{
    void *own = riffle_task_create(self, body, size, alignment, flags & FLAG_FINAL);
    if (copy) {
        /* It runs the program's constructors. */
        riffle_core_leave();
        copy(own, data);
        riffle_core_enter();
    } else if (size > 0) {
        memcpy(own, data, size);
    }
    return own;
}

RIFFLE_EXPORT void GOMP_task(riffle_region_body *body, void *data, data_copier *copy, size_t size,
                             size_t alignment, bool may_defer, uint32_t flags, void *const *dependences)
{
    RIFFLE_IN_CORE;
    if (flags & FLAG_DETACH)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle does not support detached tasks (GOMP_task)");
    riffle_task *task = riffle_task_of(create(self, body, data, copy, size, alignment, flags));
    if (flags & FLAG_DEPEND)
        add_dependences(task, dependences);
    riffle_task_submit(self, task, may_defer);
}

RIFFLE_EXPORT void GOMP_taskwait_depend(void *const *dependences)
{
    RIFFLE_IN_CORE;
    riffle_task *task = riffle_task_of(riffle_task_create(self, NULL, 0, 0, false));
    add_dependences(task, dependences);
    riffle_task_begin_inline(self, task);
    riffle_task_end_inline(self, task);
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
    riffle_task_split split = riffle_task_loop_split(self, trips, is_grain ? amount : 0, is_grain ? 0 : amount);
    if (is_grain && flags & FLAG_STRICT && trips > 0)
        split = (riffle_task_split){(trips - 1) / amount + 1, amount, 0};
    if (!(flags & FLAG_NOGROUP))
        riffle_task_group_begin(self);
    if (flags & FLAG_REDUCTION)
        GOMP_taskgroup_reduction_register(data->reductions);
    for (uint64_t i = 0, done = 0; i < split.tasks; i++) {
        loop_data *own = create(self, body, data, copy, size, alignment, flags);
        own->first = from + step * done;
        done = i + 1 == split.tasks ? trips : done + split.share + (i < split.extra);
        own->end = from + step * done;
        riffle_task_submit(self, riffle_task_of(own), flags & FLAG_IF);
    }
    if (!(flags & FLAG_NOGROUP))
        riffle_task_group_end(self);
}

#define TASKLOOP(name, is_signed)                                                                      \
    RIFFLE_EXPORT void name(riffle_region_body *body, loop_data *data, data_copier *copy, size_t size, \
                            size_t alignment, uint32_t flags, uint64_t amount, int32_t priority,       \
                            uint64_t from, uint64_t to, uint64_t step)                                 \
    {                                                                                                  \
        (void)priority;                                                                                \
        run_taskloop(body, data, copy, size, alignment, flags, amount, from,                           \
                     riffle_loop_trips(from, to, (int64_t)step, is_signed), step);                     \
    }

TASKLOOP(GOMP_taskloop, true)
TASKLOOP(GOMP_taskloop_ull, false)

/* clang's entry points for tasks, taskloops and task reductions. */
#include "interposer/preload/openmp/tasks.h"
#include "interposer/preload/base/real.h"

#include <stdlib.h>
#include <string.h>

enum {
    FLAG_FINAL = 1 << 1,
    FLAG_DESTRUCTORS = 1 << 3,
    FLAG_PROXY = 1 << 4,
    SPLIT_BY_GRAIN = 1,
    SPLIT_BY_COUNT = 2,
    LINE = 64
};

typedef struct compiled_task compiled_task;
typedef int32_t task_entry(int32_t thread, compiled_task *task);

/* The start of clang's own structure, which goes on with the private variables. */
struct compiled_task {
    void *shared;
    task_entry *entry;
    int32_t part;
    task_entry *destructors;
};

/* Comes first in a task's data. Then come the compiled task and, behind it, its shared pointers. */
typedef struct {
    _Alignas(LINE) size_t task_size, shared_size;
    int32_t flags;
    bool is_running, has_another_part;
} task_header;

typedef struct {
    const void *address;
    size_t size;
    uint8_t flags;
} dependence_entry;

static task_header *header_of(compiled_task *task)
{
    return (task_header *)task - 1;
}

/* An untied task submits itself again for each of its parts, which here just run one after another. */
static void run_parts(task_header *header)
{
    compiled_task *task = (compiled_task *)(header + 1);
    int32_t thread = (int32_t)riffle_member_self()->number;
    while (header->has_another_part) {
        header->has_another_part = false;
        task->entry(thread, task);
    }
    if (header->flags & FLAG_DESTRUCTORS)
        task->destructors(thread, task);
}

static void run_task(void *data)
{
    task_header *header = data;
    header->is_running = true;
    /* With no entry it stands for a taskwait with nowait. */
    header->has_another_part = ((compiled_task *)(header + 1))->entry;
    run_parts(header);
}

RIFFLE_EXPORT compiled_task *__kmpc_omp_task_alloc(RIFFLE_KMPC_CALLER, int32_t flags, size_t task_size,
                                                   size_t shared_size, task_entry *entry)
{
    RIFFLE_IN_CORE;
    task_size = (task_size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    task_header *header =
        riffle_task_create(self, run_task, sizeof *header + task_size + shared_size, LINE, flags & FLAG_FINAL);
    *header = (task_header){task_size, shared_size, flags, false, false};
    compiled_task *task = (compiled_task *)(header + 1);
    task->shared = (char *)task + task_size;
    task->entry = entry;
    task->part = 0;
    riffle_task_name(riffle_task_of(header), (void *)entry);
    if (flags & FLAG_DESTRUCTORS)
        riffle_task_keep(riffle_task_of(header));
    if (flags & FLAG_PROXY)
        riffle_task_detach(riffle_task_of(header));
    return task;
}

RIFFLE_EXPORT compiled_task *__kmpc_omp_target_task_alloc(RIFFLE_KMPC_CALLER, int32_t flags, size_t task_size,
                                                          size_t shared_size, task_entry *entry)
{
    compiled_task *task = __kmpc_omp_task_alloc(NULL, 0, flags, task_size, shared_size, entry);
    riffle_task_make_asynchronous(riffle_task_of(header_of(task)));
    return task;
}

RIFFLE_EXPORT riffle_task *__kmpc_task_allow_completion_event(RIFFLE_KMPC_CALLER, compiled_task *task)
{
    riffle_task_detach(riffle_task_of(header_of(task)));
    return riffle_task_of(header_of(task));
}

RIFFLE_EXPORT void __kmpc_proxy_task_completed_ooo(compiled_task *task)
{
    riffle_task_fulfil(riffle_task_of(header_of(task)));
}

RIFFLE_EXPORT void __kmpc_proxy_task_completed(int32_t thread, compiled_task *task)
{
    (void)thread;
    __kmpc_proxy_task_completed_ooo(task);
}

/* The affinity clause is a hint. LLVM's offloading library asks the other two, and with 0 it does not defer. */
RIFFLE_EXPORT intptr_t __kmpc_omp_reg_task_with_affinity(void)
{
    return 0;
}
RIFFLE_ALIASES(__kmpc_omp_reg_task_with_affinity, __kmpc_omp_has_task_team,
               __kmpc_omp_get_target_async_handle_ptr)

/* With no `may_exclude`, the task only waits, ahead of an undeferred one that must then be alone. */
static void add_dependences(riffle_task *task, const dependence_entry *list, int32_t count, bool may_exclude)
{
    enum { IN = 1, MUTEXINOUTSET = 4, INOUTSET = 8, ALL_MEMORY = 0x80 };
    for (const dependence_entry *each = list; each < list + count; each++) {
        riffle_dependence_kind kind = each->flags == IN         ? RIFFLE_DEPEND_IN
                                      : each->flags == INOUTSET ? RIFFLE_DEPEND_SET
                                                                : RIFFLE_DEPEND_OUT;
        if (each->flags == MUTEXINOUTSET && may_exclude)
            kind = RIFFLE_DEPEND_EXCLUSIVE;
        bool is_all = each->flags & ALL_MEMORY || (uintptr_t)each->address == UINTPTR_MAX;
        riffle_task_add_dependence(task, is_all ? NULL : each->address, kind);
    }
}

RIFFLE_EXPORT int32_t __kmpc_omp_task_with_deps(RIFFLE_KMPC_CALLER, compiled_task *task, int32_t count,
                                                const dependence_entry *list)
{
    RIFFLE_IN_CORE;
    task_header *header = header_of(task);
    if (header->is_running) {
        header->has_another_part = true;
        return 0;
    }
    add_dependences(riffle_task_of(header), list, count, true);
    riffle_task_submit(self, riffle_task_of(header), true);
    return 0;
}

RIFFLE_EXPORT int32_t __kmpc_omp_task(RIFFLE_KMPC_CALLER, compiled_task *task)
{
    return __kmpc_omp_task_with_deps(NULL, 0, task, 0, NULL);
}

RIFFLE_EXPORT void __kmpc_omp_wait_deps(RIFFLE_KMPC_CALLER, int32_t count, const dependence_entry *list)
{
    RIFFLE_IN_CORE;
    riffle_task *task = riffle_task_create_empty(self);
    add_dependences(task, list, count, false);
    riffle_task_submit(self, task, false);
}
RIFFLE_ALIAS(__kmpc_omp_taskwait_deps_51, __kmpc_omp_wait_deps)

RIFFLE_EXPORT void __kmpc_omp_task_begin_if0(RIFFLE_KMPC_CALLER, compiled_task *task)
{
    RIFFLE_IN_CORE;
    header_of(task)->is_running = true;
    riffle_task_begin_inline(self, riffle_task_of(header_of(task)));
}

RIFFLE_EXPORT void __kmpc_omp_task_complete_if0(RIFFLE_KMPC_CALLER, compiled_task *task)
{
    run_parts(header_of(task));
    RIFFLE_IN_CORE;
    riffle_task_end_inline(self, riffle_task_of(header_of(task)));
}

typedef struct {
    void *shared, *original;
    size_t size;
    void (*initialise)(void *copy, void *original);
    void (*finalise)(void *copy);
    void (*combine)(void *shared, void *copy);
    uint32_t flags;
} reduction_item;

typedef struct {
    uint32_t count, threads;
    struct {
        reduction_item item;
        char *copies;
    } entries[];
} reduction_list;

RIFFLE_EXPORT void *__kmpc_taskred_init(int32_t thread, uint32_t count, const reduction_item *items)
{
    (void)thread;
    riffle_member *self = riffle_member_self();
    reduction_list *list = riffle_record_need(malloc(sizeof *list + count * sizeof *list->entries));
    *list = (reduction_list){count, self->team->size};
    for (uint32_t i = 0; i < count; i++) {
        reduction_item item = items[i];
        item.size = (item.size + LINE - 1) / LINE * LINE;
        item.original = item.original ? item.original : item.shared;
        char *copies = memset(riffle_record_need(aligned_alloc(LINE, item.size * list->threads)), 0,
                              item.size * list->threads);
        for (uint32_t number = 0; item.initialise && number < list->threads; number++)
            item.initialise(copies + number * item.size, item.original);
        list->entries[i].item = item;
        list->entries[i].copies = copies;
    }
    self->group->reductions = list;
    return self->group;
}

/* From clang before 9. Its initialisers take no original, and ignore one. */
typedef struct {
    void *shared;
    size_t size;
    void (*initialise)(void *copy, void *original);
    void (*finalise)(void *copy);
    void (*combine)(void *shared, void *copy);
    uint32_t flags;
} old_reduction_item;

RIFFLE_EXPORT void *__kmpc_task_reduction_init(int32_t thread, uint32_t count, const old_reduction_item *old)
{
    reduction_item items[count + 1];
    for (uint32_t i = 0; i < count; i++)
        items[i] = (reduction_item){old[i].shared,   NULL,           old[i].size, old[i].initialise,
                                    old[i].finalise, old[i].combine, old[i].flags};
    return __kmpc_taskred_init(thread, count, items);
}

/* `address` is a variable, or some thread's copy of one. */
RIFFLE_EXPORT void *__kmpc_task_reduction_get_th_data(int32_t thread, const riffle_task_group *group,
                                                      const char *address)
{
    (void)thread;
    const riffle_member *self = riffle_member_self();
    for (group = group ? group : self->group; group; group = group->outer) {
        const reduction_list *list = group->reductions;
        for (uint32_t i = 0; list && i < list->count; i++) {
            char *copies = list->entries[i].copies;
            size_t size = list->entries[i].item.size;
            if (address == list->entries[i].item.shared ||
                (address >= copies && address < copies + size * list->threads))
                return copies + size * self->number;
        }
    }
    riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle found no task reduction for an in_reduction clause");
}

/* reduction(task, …) on a region or loop. Each thread names its own private variable, which clang merges
 * afterwards, so each has a list of its own. */
RIFFLE_EXPORT void *__kmpc_taskred_modifier_init(RIFFLE_KMPC_CALLER, int32_t is_worksharing, uint32_t count,
                                                 const reduction_item *items)
{
    (void)is_worksharing;
    riffle_constructs_begin_task_group();
    return __kmpc_taskred_init(0, count, items);
}

RIFFLE_EXPORT void *__kmpc_task_reduction_modifier_init(RIFFLE_KMPC_CALLER, int32_t is_worksharing,
                                                        uint32_t count, const old_reduction_item *items)
{
    (void)is_worksharing;
    riffle_constructs_begin_task_group();
    return __kmpc_task_reduction_init(0, count, items);
}

static reduction_list *end_group(void)
{
    RIFFLE_IN_CORE;
    return riffle_task_group_end(self);
}

RIFFLE_EXPORT void __kmpc_end_taskgroup(void)
{
    reduction_list *list = end_group();
    for (uint32_t i = 0; list && i < list->count; i++) {
        const reduction_item *item = &list->entries[i].item;
        for (uint32_t number = 0; number < list->threads; number++) {
            item->combine(item->shared, list->entries[i].copies + number * item->size);
            if (item->finalise)
                item->finalise(list->entries[i].copies + number * item->size);
        }
        free(list->entries[i].copies);
    }
    free(list);
}
RIFFLE_ALIAS(__kmpc_task_reduction_modifier_fini, __kmpc_end_taskgroup)

typedef void task_duplicator(compiled_task *copy, compiled_task *pattern, int32_t is_last);

/* `pattern` is copied for each task. It holds the inclusive bounds, which clang counts upward from 0. */
RIFFLE_EXPORT void __kmpc_taskloop_5(RIFFLE_KMPC_CALLER, compiled_task *pattern, int32_t may_defer,
                                     const uint64_t *lower, const uint64_t *upper, int64_t step,
                                     int32_t has_no_group, int32_t split_by, uint64_t amount, int32_t is_strict,
                                     task_duplicator *duplicate)
{
    task_header *header = header_of(pattern);
    uint64_t trips = (uint64_t)(((int64_t)(*upper - *lower) + step) / step);
    riffle_task_split split = riffle_task_loop_split(riffle_member_self(), (int64_t)trips > 0 ? trips : 0,
                                                     split_by == SPLIT_BY_GRAIN ? amount : 0,
                                                     split_by == SPLIT_BY_COUNT ? amount : 0, is_strict);
    if (!has_no_group)
        riffle_constructs_begin_task_group();
    for (uint64_t i = 0, done = 0; i < split.tasks; i++) {
        compiled_task *task = __kmpc_omp_task_alloc(NULL, 0, header->flags, header->task_size,
                                                    header->shared_size, pattern->entry);
        memcpy(task, pattern, header->task_size + header->shared_size);
        task->shared = (char *)task + header->task_size;
        uint64_t *words = (uint64_t *)task;
        words[lower - (const uint64_t *)pattern] = *lower + (uint64_t)step * done;
        done = i + 1 == split.tasks ? trips : done + split.share + (i < split.extra);
        words[upper - (const uint64_t *)pattern] = *lower + (uint64_t)step * (done - 1);
        if (duplicate)
            duplicate(task, pattern, done == trips);
        RIFFLE_IN_CORE;
        riffle_task_submit(self, riffle_task_of(header_of(task)), may_defer);
    }
    run_parts(header);
    if (!has_no_group)
        __kmpc_end_taskgroup();
    RIFFLE_IN_CORE;
    riffle_task_release(riffle_task_of(header));
}

RIFFLE_EXPORT void __kmpc_taskloop(RIFFLE_KMPC_CALLER, compiled_task *pattern, int32_t may_defer,
                                   const uint64_t *lower, const uint64_t *upper, int64_t step,
                                   int32_t has_no_group, int32_t split_by, uint64_t amount,
                                   task_duplicator *duplicate)
{
    __kmpc_taskloop_5(NULL, 0, pattern, may_defer, lower, upper, step, has_no_group, split_by, amount, false,
                      duplicate);
}

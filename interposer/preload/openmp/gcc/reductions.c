#include "interposer/preload/openmp/gcc/reductions.h"

#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/tasks.h"

#include <stdlib.h>
#include <string.h>

/* `blocks` is NULL for the first thread to come. */
static char *attach(riffle_member *self, riffle_gomp_reductions *list, char *blocks)
{
    size_t size = list->block_size * self->team->size;
    list->blocks = blocks ? blocks : memset(riffle_record_need(aligned_alloc(list->alignment, size)), 0, size);
    list->blocks_end = list->blocks + size;
    self->group->reductions = list;
    return list->blocks;
}

RIFFLE_EXPORT void GOMP_taskgroup_reduction_register(riffle_gomp_reductions *list)
{
    attach(riffle_member_self(), list, NULL);
}

RIFFLE_EXPORT void GOMP_taskgroup_reduction_unregister(riffle_gomp_reductions *list)
{
    free(list->blocks);
}

void riffle_gomp_begin_worksharing(riffle_member *self, riffle_loop_plan plan, riffle_gomp_reductions *list,
                                   void **scratch)
{
    plan.scratch_size = sizeof(max_align_t) + (scratch ? (uintptr_t)*scratch : 0);
    char **blocks = riffle_worksharing_begin(self, &plan);
    if (scratch)
        *scratch = (max_align_t *)blocks + 1;
    if (list) {
        riffle_task_group_begin(self);
        self->group->is_of_worksharing = true;
        *blocks = attach(self, list, *blocks);
    }
}

RIFFLE_EXPORT void GOMP_scope_start(riffle_gomp_reductions *list)
{
    RIFFLE_IN_CORE;
    riffle_gomp_begin_worksharing(self, (riffle_loop_plan){.schedule.kind = RIFFLE_SCHEDULE_STATIC}, list,
                                  NULL);
    riffle_worksharing_end(self);
}

RIFFLE_EXPORT void GOMP_workshare_task_reduction_unregister(bool is_cancelled)
{
    RIFFLE_IN_CORE;
    riffle_gomp_reductions *list = riffle_task_group_end(self);
    if (self->number == 0)
        free(list->blocks);
    if (!is_cancelled)
        riffle_team_barrier(self);
}

typedef struct {
    riffle_region_body *body;
    riffle_gomp_reductions **data; /* the list is the first member of the region's data */
    char *blocks;
    uint32_t team_size;
} reducing_region;

static void run_reducing_member(void *argument)
{
    reducing_region *region = argument;
    {
        RIFFLE_IN_CORE;
        region->team_size = self->team->size;
        riffle_task_group_begin(self);
        region->blocks = attach(self, *region->data, region->blocks);
    }
    region->body(region->data);
    RIFFLE_IN_CORE;
    riffle_task_group_end(self);
}

RIFFLE_EXPORT uint32_t GOMP_parallel_reductions(riffle_region_body *body, void *data, uint32_t team,
                                                uint32_t binding)
{
    RIFFLE_IN_CORE;
    self->next_binding = binding;
    reducing_region region = {body, data, NULL, 0};
    riffle_team_run(self, &(riffle_parallel){body, run_reducing_member, &region, team, NULL});
    return region.team_size;
}

/* An address is a variable, or some thread's copy of one. Turns it into this thread's copy. */
static bool remap(char **address, char **original, const riffle_gomp_reductions *list, uint32_t thread)
{
    bool is_copy = *address >= list->blocks && *address < list->blocks_end;
    for (uintptr_t i = 0; i < list->count; i++) {
        if (is_copy ? (uintptr_t)(*address - list->blocks) % list->block_size == list->items[i].offset
                    : *address == list->items[i].original) {
            *address = list->blocks + thread * list->block_size + list->items[i].offset;
            *original = list->items[i].original;
            return true;
        }
    }
    return false;
}

RIFFLE_EXPORT void GOMP_task_reduction_remap(size_t count, size_t originals_wanted, char **addresses)
{
    const riffle_member *self = riffle_member_self();
    for (size_t i = 0; i < count; i++) {
        char *original = NULL;
        const riffle_task_group *group = self->group;
        while (group &&
               !(group->reductions && remap(&addresses[i], &original, group->reductions, self->number)))
            group = group->outer;
        if (!group)
            riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                               "riffle found no task reduction for an in_reduction clause");
        if (i < originals_wanted)
            addresses[count + i] = original;
    }
}

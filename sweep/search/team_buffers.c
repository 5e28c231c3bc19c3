#include "sweep/search/team_buffers.h"

#include "sweep/store/objects.h"

#include <math.h>
#include <stdlib.h>

/* The bytes up to the last that is not zero. */
static uint64_t measure_use(sweep_store *store, const run_output *output)
{
    uint64_t end, used = 0;
    FILE *file = object_open(store, &output->values, &end);
    uint8_t part[1 << 16];
    while (end > 0 && used == 0) {
        uint64_t start = end > sizeof part ? end - sizeof part : 0;
        size_t count = fseeko(file, (off_t)start, SEEK_SET) == 0 ? fread(part, 1, end - start, file) : 0;
        while (count > 0 && part[count - 1] == 0)
            count--;
        used = count > 0 ? start + count : 0;
        end = start;
    }
    fclose(file);
    return used;
}

/* In a block with room for any team, one more thread uses about one more share. */
static bool use_follows_team(uint64_t used, uint64_t with_one_more, uint32_t team)
{
    double share = (double)with_one_more / (team + 1);
    return with_one_more > used && fabs((double)(with_one_more - used) - share) <= share / 2;
}

static void drop_from_plain_run(sweep_subject *subject, const string_list *names)
{
    run fewer = *subject->plain;
    fewer.outputs = (__typeof__(fewer.outputs)){0};
    FOR_EACH(output, subject->plain->outputs)
        if (!run_output_is_heap_among(output, names))
            LIST_ADD(fewer.outputs, *output);
    subject->plain = store_add_run(subject->store, &fewer);
    free(fewer.outputs.items);
}

void team_buffers_find(sweep_subject *subject, run *baseline, problem *found)
{
    if (found->status || baseline->outcome != RUN_OK || baseline->token.team >= RIFFLE_MAX_TEAM ||
        !LIST_FIND(each, baseline->outputs, each->kind == OUTPUT_HEAP))
        return;
    riffle_token token = baseline->token;
    token.team++;
    run larger;
    if (!pool_run_alone(subject->pool, &larger,
                        (run_request){&subject->program, &token, .count = 1, .may_fail = true}, found))
        return;
    FOR_EACH(own, baseline->outputs) {
        const run_output *twin = own->kind == OUTPUT_HEAP ? run_find_output(&larger, own) : NULL;
        if (twin && (own->allocated != twin->allocated ||
                     (!run_outputs_are_same(own, twin) &&
                      use_follows_team(measure_use(subject->store, own), measure_use(subject->store, twin),
                                       baseline->token.team))))
            string_list_add_copy(&baseline->team_buffers, own->member);
    }
    run_free(&larger);
    run_drop_heap_outputs(baseline, &baseline->team_buffers);
    if (baseline->team_buffers.count > 0)
        drop_from_plain_run(subject, &baseline->team_buffers);
}

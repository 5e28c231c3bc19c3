#include "sweep/search/blame/launches.h"

#include <stdlib.h>

void launch_culprit_place(culprit *found, launch_origin *origin)
{
    source_place *place = &found->site.place;
    const source_place *best =
        found->site.kind == RIFFLE_SITE_KERNEL && origin->definition.file ? &origin->definition : &origin->call;
    if (!place->file) {
        place->file = copy_text(best->file);
        place->line = best->line;
    }
    if (origin->operation)
        LIST_ADD(found->stack, (source_place){.function = copy_text(origin->operation)});
    FOR_EACH(frame, origin->stack)
        LIST_ADD(found->stack, source_place_copy(frame));
    found->operation = copy_text(origin->operation);
    launch_origin_free(origin);
}

void launch_culprit_take_outcome(culprit *found, outcome shown)
{
    found->depends_on[found->token.config] = true;
    found->verdict = shown.verdict;
    found->max_rel_error = shown.error;
    found->is_tolerated =
        shown.verdict == VERDICT_DRIFTS && !shown.exceeds_tolerance && found->cause != CAUSE_RACE;
    found->example = copy_text(shown.example);
}

static bool are_one(const culprit *a, const culprit *b)
{
    const source_place *first = &a->site.place, *second = &b->site.place;
    return a->site.kind == b->site.kind && first->line == second->line &&
           is_same_text(first->file, second->file) &&
           is_same_text(a->operation ?: first->function, b->operation ?: second->function);
}

/* Most of PyTorch's kernels lie in an anonymous namespace, which would crowd out their names. */
static char *name_in_operation(const char *kernel)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *name = copy_text(kernel);
    for (char *at; (at = strstr(name, anonymous));)
        memmove(at, at + strlen(anonymous), strlen(at + strlen(anonymous)) + 1);
    return name;
}

void launch_culprit_add(searching *state, culprit found, launch_origin origin, const char *kernel,
                        outcome shown)
{
    found.site.place.function = origin.operation ? name_in_operation(kernel) : copy_text(kernel);
    found.evidence = copy_text(found.evidence);
    found.remedy = copy_text(found.remedy);
    launch_culprit_take_outcome(&found, shown);
    launch_culprit_place(&found, &origin);
    culprit *same = LIST_FIND(each, state->launch_culprits, are_one(each, &found));
    if (!same) {
        LIST_ADD(state->launch_culprits, found);
        return;
    }
    /* An operation's sum may follow a kernel that only sorts its terms out. */
    if (same->token.config == found.token.config && same->cause != CAUSE_ROUNDING &&
        found.cause == CAUSE_ROUNDING) {
        culprit earlier = *same;
        *same = found;
        found = earlier;
    }
    same->depends_on[found.token.config] = true;
    culprit_free(&found);
}

#include "interposer/preload/openmp/cancellation.h"

#include "interposer/preload/openmp/tasks.h"

/* Tasks of a cancelled group that have not begun still run, up to their first cancellation point. OpenMP allows
 * that. */
bool riffle_cancellation_point(riffle_member *self, riffle_cancellable construct, bool activates)
{
    riffle_team *team = self->team;
    if (!self->settings.may_cancel)
        return false;
    riffle_core_offer();
    if (construct == RIFFLE_CANCEL_REGION)
        return team->is_cancelled |= activates;
    if (construct == RIFFLE_CANCEL_WORKSHARING)
        return team->is_worksharing_cancelled |= activates;
    if (self->group)
        self->group->is_cancelled |= activates;
    for (const riffle_task_group *group = self->group; group; group = group->outer)
        if (group->is_cancelled)
            return true;
    return team->is_cancelled;
}

#include "sweep/judge/ruling.h"

#include "common/command/failure.h"

ruling ruling_make(sweep_evidence seen, allowances allowed)
{
    bool drifts = seen.compared == VERDICT_DRIFTS;
    ruling by_comparison = {seen.compared, drifts && !seen.exceeds_tolerance, GROUND_COMPARISON};
    if (seen.leaves_bound && !allowed.sums_outside_bounds && seen.compared != VERDICT_FAILS)
        return (ruling){VERDICT_FAILS, false, GROUND_BOUND};
    int32_t status = ruling_exit_status(by_comparison);
    if (status != EXIT_FINDING && seen.has_race && !allowed.races)
        return (ruling){drifts ? VERDICT_DRIFTS : VERDICT_FAILS, false, GROUND_RACE};
    if (status == EXIT_SUCCESS && seen.has_gap && !allowed.gaps)
        return (ruling){VERDICT_UNTESTED, false, GROUND_GAP};
    return by_comparison;
}

int32_t ruling_exit_status(ruling made)
{
    if (made.verdict == VERDICT_UNTESTED)
        return EXIT_UNTESTED;
    return made.verdict == VERDICT_REPRODUCIBLE || made.is_tolerated ? EXIT_SUCCESS : EXIT_FINDING;
}

const char *ruling_ground_name(ruling_ground ground)
{
    static const char *const names[] = {"comparison", "bound", "race", "gap"};
    return names[ground];
}

#include "sweep/judge/ruling.h"

#include "common/base/problem.h"

#include <stdlib.h>

ruling ruling_by_comparison(verdict compared, bool exceeds_tolerance)
{
    return (ruling){compared, compared == VERDICT_DRIFTS && !exceeds_tolerance, GROUND_COMPARISON};
}

ruling ruling_make(sweep_evidence seen, allowances allowed)
{
    ruling by_comparison = ruling_by_comparison(seen.compared, seen.exceeds_tolerance);
    if (seen.leaves_bound && !allowed.sums_outside_bounds && seen.compared != VERDICT_FAILS)
        return (ruling){VERDICT_FAILS, false, GROUND_BOUND};
    int32_t status = ruling_exit_status(by_comparison);
    if (status != EXIT_FINDING && seen.has_race && !allowed.races)
        return (ruling){seen.compared == VERDICT_DRIFTS ? VERDICT_DRIFTS : VERDICT_FAILS, false, GROUND_RACE};
    if (status == EXIT_SUCCESS && seen.has_gap && !allowed.gaps)
        return (ruling){VERDICT_UNTESTED, false, GROUND_GAP};
    return by_comparison;
}

int32_t ruling_exit_status(ruling made)
{
    if (made.verdict == VERDICT_UNTESTED)
        return EXIT_UNTESTED;
    return ruling_passes(made) ? EXIT_SUCCESS : EXIT_FINDING;
}

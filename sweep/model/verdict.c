#include "sweep/model/verdict.h"

#include <stdlib.h>

const char *verdict_name(verdict verdict)
{
    static const char *const names[] = {"reproducible", "drifts", "diverges", "fails", "untested"};
    return names[verdict];
}

const char *ruling_ground_name(ruling_ground ground)
{
    static const char *const names[] = {"comparison", "bound", "race", "gap", "accepted", "new"};
    return names[ground];
}

bool ruling_passes(ruling made)
{
    return made.verdict == VERDICT_REPRODUCIBLE || made.is_tolerated || made.ground == GROUND_ACCEPTED;
}

const char *ruling_meaning(ruling made)
{
    static const char *const by_verdict[] = {"every run gave the same results",
                                             "only floating-point values differ between runs",
                                             "more than floating-point values differ between runs",
                                             "some runs crash, hang or change the exit status", NULL};
    if (made.ground == GROUND_ACCEPTED)
        return "every finding is accepted, so the sweep passes";
    if (made.ground == GROUND_NEW)
        return "there is a new finding, which is not accepted";
    if (made.ground == GROUND_GAP)
        return "the runs agree, but not everything was tested";
    if (made.ground == GROUND_BOUND)
        return "a tracked sum lies outside its rounding bound";
    if (made.ground == GROUND_RACE)
        return made.verdict == VERDICT_DRIFTS
                   ? "values differ only within the tolerance, but the program has a data race"
                   : "the program has a data race, though no result was seen to move";
    return made.is_tolerated ? "only floating-point values differ, and within the tolerance"
                             : by_verdict[made.verdict];
}

void conclusion_free(conclusion *reached)
{
    free(reached->detail);
    string_list_free(&reached->gaps);
    string_list_free(&reached->not_tested);
    string_list_free(&reached->notes);
    race_list_free(&reached->races);
}

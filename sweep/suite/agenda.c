#include "sweep/suite/agenda.h"

#include <math.h>
#include <stdlib.h>

/* Up to 19 runs come before the first that varies anything, so a smaller share could all be lost. */
enum { FEWEST_RUNS_IN_SHARE = 25 };

/* The controls run whatever the budget, and most programs that print a time need about this many. */
enum { USUAL_CONTROLS = 8 };
#define MOST_OVERRUN 10.0

typedef enum {
    NEEDS_PROBE,
    NEEDS_FIRST_COVER,
    NEEDS_LONG_COVER, /* which cannot end in the time left */
    NEEDS_BLAME,
    NEEDS_SWEEP,
    NEEDS_MORE,
    NEEDS_NOTHING
} test_need;

static bool is_covered(const suite_agenda *agenda, const uint64_t *key)
{
    return agenda->covered.count > 0 &&
           bsearch(key, agenda->covered.items, agenda->covered.count, sizeof *key, riffle_compare_site_ids);
}

static size_t count_new_sites(const suite_agenda *agenda, const test_result *test)
{
    size_t count = 0;
    FOR_EACH(key, test->profile.sites)
        count += !is_covered(agenda, key);
    return count;
}

void agenda_cover(suite_agenda *agenda, const test_result *test)
{
    SCOPED key_list added = {0};
    FOR_EACH(key, test->profile.sites)
        if (!is_covered(agenda, key))
            LIST_ADD(added, *key);
    FOR_EACH(key, added)
        LIST_ADD(agenda->covered, *key);
    if (added.count > 0)
        qsort(agenda->covered.items, agenda->covered.count, sizeof *added.items, riffle_compare_site_ids);
}

static test_need need_of(const suite_agenda *agenda, size_t index, size_t *new_sites, double seconds_left)
{
    const test_result *test = &agenda->tests->items[index];
    if (bit_set_has(&agenda->busy, index))
        return NEEDS_NOTHING;
    if (test->status == TEST_NOT_RUN)
        return NEEDS_PROBE;
    if (test->status == TEST_WAITING) {
        if (agenda->has_begun_sweep && USUAL_CONTROLS * test->profile.seconds > seconds_left + MOST_OVERRUN)
            return NEEDS_NOTHING;
        if ((*new_sites = count_new_sites(agenda, test)) == 0)
            return NEEDS_SWEEP;
        return FEWEST_RUNS_IN_SHARE * test->profile.seconds > seconds_left ? NEEDS_LONG_COVER
                                                                           : NEEDS_FIRST_COVER;
    }
    if (test->status != TEST_SWEPT || bit_set_has(&agenda->retried, index))
        return NEEDS_NOTHING;
    if (test_has_finding(test))
        return agenda->blames && !test->is_blamed ? NEEDS_BLAME : NEEDS_NOTHING;
    return test->is_cut_short ? NEEDS_MORE : NEEDS_NOTHING;
}

/* Those with one need, and the best of them: the one with the most new sites, and then the quickest. */
typedef struct {
    size_t count, best, new_sites;
} queue;

bool agenda_next(suite_agenda *agenda, suite_job *job, double seconds_left)
{
    queue queues[NEEDS_NOTHING + 1] = {0};
    const test_result *tests = agenda->tests->items;
    for (size_t i = 0; i < agenda->tests->count; i++) {
        size_t new_sites = 0;
        queue *own = &queues[need_of(agenda, i, &new_sites, seconds_left)];
        if (own->count++ == 0 || new_sites > own->new_sites ||
            (new_sites == own->new_sites && tests[i].profile.seconds < tests[own->best].profile.seconds)) {
            own->best = i;
            own->new_sites = new_sites;
        }
    }
    bool is_late = seconds_left < agenda->budget / 2;
    test_need need = NEEDS_PROBE;
    if (is_late && queues[NEEDS_FIRST_COVER].count > 0)
        need = NEEDS_FIRST_COVER;
    else if (is_late && queues[NEEDS_LONG_COVER].count > 0 && !agenda->has_begun_sweep)
        need = NEEDS_LONG_COVER;
    while (need < NEEDS_NOTHING && queues[need].count == 0)
        need++;
    if (need == NEEDS_NOTHING || seconds_left <= 0)
        return false;
    /* A sweep leaves time for what it finds, and for the tests that are not known yet. */
    size_t sharing =
        queues[need].count + (need == NEEDS_FIRST_COVER && queues[NEEDS_PROBE].count > 0 ? agenda->workers : 0);
    bool is_again = need == NEEDS_BLAME || need == NEEDS_MORE;
    double share = fmax(seconds_left * (double)agenda->workers / (double)sharing,
                        FEWEST_RUNS_IN_SHARE * tests[queues[need].best].profile.seconds);
    *job = (suite_job){
        queues[need].best, need == NEEDS_PROBE, .blames = agenda->blames && (is_again || isinf(agenda->budget)),
        .seconds = fmin(share, seconds_left), .rivals = agenda->tests->count - queues[NEEDS_NOTHING].count};
    bit_set_add(&agenda->busy, job->test);
    if (is_again)
        bit_set_add(&agenda->retried, job->test);
    agenda->has_begun_sweep |= !job->is_probe;
    if (!job->is_probe)
        agenda_cover(agenda, &tests[job->test]);
    return true;
}

void agenda_end(suite_agenda *agenda, const suite_job *job)
{
    bit_set_remove(&agenda->busy, job->test);
}

void agenda_free(suite_agenda *agenda)
{
    free(agenda->busy.items);
    free(agenda->retried.items);
    free(agenda->covered.items);
}

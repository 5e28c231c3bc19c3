#include "sweep/cli/suite_sweep.h"

#include "interposer/abi/view_format.h"
#include "plots/annotations.h"
#include "plots/gate_view.h"
#include "plots/phrases.h"
#include "sweep/cli/commands.h"
#include "sweep/store/accepted_file.h"
#include "sweep/store/suites.h"

#include <math.h>
#include <string.h>

/* A sweep is not always ready with a run, so each may ask for more than its even share of the pool. */
enum { SHARES_ASKED = 2 };

uint64_t suite_sweep_rules(const sweep_session *suite)
{
    const sweep_options *options = &suite->options;
    SCOPED char *accepted = options->accept_file ? accepted_file_text(&suite->accepted) : NULL;
    return riffle_mix(riffle_view_key(accepted ?: ""), 2u * options->allows_gaps + options->allows_races);
}

static bool is_new_culprit(const sweep_summary *made, const gate_finding *found)
{
    return made->blame &&
           LIST_FIND(each, made->blame->culprits,
                     !each->is_accepted && source_places_share_line(&each->site.place, &found->site.place));
}

static char *describe(const culprit *found)
{
    phrase site = phrase_culprit(found);
    return found->cause == CAUSE_UNKNOWN ? copy_text(site.text)
                                         : format_text("%s: %s", site.text, cause_name(found->cause));
}

/* Under --accept, only what is new. */
static void take_findings(test_result *result, const sweep_summary *made)
{
    const conclusion *reached = summary_last_word(made);
    bool passes = ruling_passes(reached->ruling);
    test_findings_clear(result);
    if (made->blame)
        FOR_EACH(each, made->blame->culprits)
            if (!each->is_accepted)
                LIST_ADD(result->findings,
                         (test_finding){describe(each), each->cause, source_place_copy(annotations_place(each)),
                                        passes || each->is_tolerated});
    if (made->gate) {
        FOR_EACH(each, made->gate->findings)
            if (each->status == FINDING_NEW && !each->is_unplaced && !is_new_culprit(made, each))
                LIST_ADD(result->findings, (test_finding){copy_text(phrase_finding(each).text),
                                                          each->is_race ? CAUSE_RACE : CAUSE_UNKNOWN,
                                                          source_place_copy(&each->site.place), passes});
        return;
    }
    FOR_EACH(each, reached->races)
        LIST_ADD(result->findings, (test_finding){format_text("a race: %s", phrase_race(each).text), CAUSE_RACE,
                                                  source_place_copy(&each->accesses[1].place),
                                                  passes || made->description->allows_races});
}

static void take_summary(test_result *result, const sweep_summary *made)
{
    const conclusion *reached = summary_last_word(made);
    result->status = TEST_SWEPT;
    result->ruling = reached->ruling;
    free(result->detail);
    result->detail = copy_text(reached->detail);
    string_list_free(&result->gaps);
    string_list_add_copies(&result->gaps, &reached->gaps);
    result->worst = made->worst;
    free(result->replay);
    result->replay = copy_text(made->replay);
    result->runs = result->profile.runs + made->total_runs;
    result->confidence = made->confidence;
    result->is_blamed = made->blame;
    result->allows_gaps = made->description->allows_gaps;
    take_findings(result, made);
}

void suite_sweep_test(test_result *result, const sweep_session *suite, const test_project *project,
                      pool_member *member, const suite_job *job)
{
    double began = monotonic_seconds(), places = member->pool->places;
    string_list command = project_command(project, member->test, result->profile.needs_predecessors);
    SCOPED char *folder = store_test_folder(&suite->store, result);
    sweep_session session = {
        (char *[]){"run", NULL}, suite->options, .blames_findings = job->blames,
        .pool = {shared_pool_execute, .jobs = 1, .deadline = began + job->seconds, .context = member}};
    sweep_options *options = &session.options;
    options->command = command.items;
    options->directory = folder;
    options->jobs = (uint32_t)fmin(places, SHARES_ASKED * ceil(places / (double)job->rivals));
    options->budget = isinf(job->seconds) ? 0 : job->seconds;
    options->resumes = true;
    options->is_suite = options->uses_slurm = false;
    options->junit = options->sarif = NULL;
    options->test_name = result->name;
    options->fails_fast &= !options->accept_file;
    session.accepted = suite->accepted;
    session_start(&session);
    SCOPED char *report_folder = NULL;
    sweep_summary made = sweep_to_report(&session, &report_folder);
    take_summary(result, &made);
    result->rules = suite_sweep_rules(suite);
    result->is_cut_short = pool_seconds_left(&session.pool) <= 0;
    result->seconds += monotonic_seconds() - began;
    free(result->dir);
    result->dir = printable(folder, strlen(folder));
    summary_free(&made);
    session.accepted = (accepted_list){0};
    session_close(&session);
    string_list_free(&command);
}

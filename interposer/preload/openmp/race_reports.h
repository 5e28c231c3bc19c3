/* Records ThreadSanitizer's reports of data races. Called with the detector's locks held, so nothing allocates.
 */
#ifndef RIFFLE_OPENMP_RACE_REPORTS_H
#define RIFFLE_OPENMP_RACE_REPORTS_H

#include "interposer/preload/openmp/team.h"

/* `team` is that of the thread whose access was reported. */
void riffle_race_reports_record(void *report, const riffle_team *team);

/* Whether this run has had so many reports from the team's region that more are not worth their time. */
bool riffle_race_reports_has_enough(const riffle_team *team);

/* Records that the region's code has the detector's hooks, so that no report means something. */
void riffle_race_reports_note_watched(const riffle_team *team);

#endif

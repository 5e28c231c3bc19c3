/* Findings that are new, accepted or gone, and sites that are unexercised: for a sweep or a whole suite. Each
 * writes nothing where there is nothing to say. */
#ifndef RIFFLE_PLOTS_GATE_VIEW_H
#define RIFFLE_PLOTS_GATE_VIEW_H

#include "sweep/model/coverage.h"
#include "sweep/model/gate.h"
#include "sweep/model/phrase.h"

#include <stdio.h>

/* Where it is, and what is known of it. */
phrase phrase_finding(const gate_finding *finding);
phrase phrase_finding_story(const gate_finding *finding);

/* `gate` may be NULL. */
void gate_print(FILE *out, const gate_result *gate);
void gate_write_html(FILE *page, const gate_result *gate);

void coverage_print(FILE *out, const site_coverage *coverage);
void coverage_write_html(FILE *page, const site_coverage *coverage);

#endif

/* The report: one HTML page that needs no other file, no script and no network. */
#ifndef RIFFLE_PLOTS_REPORT_H
#define RIFFLE_PLOTS_REPORT_H

#include <jansson.h>
#include <stdio.h>

/* `summary` is as in summary.json. `series` holds what the figures need of each run, null where a run has none:
 *   started       the date
 *   runs          [{configuration, index, rel_error}]
 *   accumulators  for each of the summary's: [the signed error of its worst slot, in ulps]
 *   orders        for each of the summary's: {codes: [...], examples: {CONFIGURATION: {n, points: [[item,
 * place]]}}} Returns NULL, or why the page has no figures. */
const char *report_write(FILE *page, const json_t *summary, const json_t *series);

#endif

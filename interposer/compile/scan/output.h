/* A scan's results on standard output. */
#ifndef RIFFLE_SCAN_OUTPUT_H
#define RIFFLE_SCAN_OUTPUT_H

#include "interposer/compile/scan/results.h"

void output_text(const scan_results *all);
void output_json(const scan_results *all);
void output_sarif(const scan_results *all);

#endif

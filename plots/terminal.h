/* The summary on one screen. */
#ifndef RIFFLE_PLOTS_TERMINAL_H
#define RIFFLE_PLOTS_TERMINAL_H

#include <jansson.h>

/* `report_path` is NULL where no report was written. */
void terminal_print_summary(const json_t *summary, const char *report_path);

/* Parts of that, which blame prints too. */
void terminal_print_verdict(const json_t *summary);
void terminal_print_races(const json_t *races);
void terminal_print_what_was_not_tested(const json_t *summary);
void terminal_print_notes(const char *label, const json_t *notes);

#endif

/* Reads a summary's fields, and words them in the same way for the report and the terminal. */
#ifndef RIFFLE_PLOTS_PHRASES_H
#define RIFFLE_PLOTS_PHRASES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A missing field reads as "", 0 or false. */
const char *field_text(const json_t *object, const char *key);
double field_number(const json_t *object, const char *key);
bool field_flag(const json_t *object, const char *key);
bool field_is(const json_t *object, const char *key, const char *text);
bool field_lists(const json_t *object, const char *key, const char *text);

typedef struct {
    char text[600];
} phrase;

typedef struct {
    phrase runs, distinct, differing, error, digits;
} config_cells;

extern const char phrase_out_of_bound[];

__attribute__((format(printf, 1, 2))) phrase phrase_make(const char *format, ...);

/* Two or three significant digits. */
phrase phrase_number(double value);

config_cells phrase_config(const json_t *config);

extern const char phrase_about_gaps[];

/* What the verdict means, or for `untested`, why. */
const char *phrase_meaning(const json_t *summary);

/* These three are empty where there is nothing to say. */
const char *phrase_example(const json_t *summary);
phrase phrase_confidence(const json_t *summary);
phrase phrase_tolerance(const json_t *summary);

/* What was amplified in a kernel. */
phrase phrase_amplified(const json_t *kernel);

/* "a.c:20, the region in main". */
phrase phrase_site(const json_t *site);
phrase phrase_race(const json_t *race);

/* Of a culprit; each completes "It …". */
phrase phrase_depends_on(const json_t *culprit);
const char *phrase_partnership(const json_t *culprit);
phrase phrase_sureness(const json_t *culprit);

/* Empty where there is no culprit. */
phrase phrase_confirmation(const json_t *blame);

/* Whether some token shows a difference, and how to introduce it. */
bool phrase_has_replay(const json_t *summary);
const char *phrase_replay(const json_t *summary);

#endif

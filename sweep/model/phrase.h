/* A short text that is passed by value, so that it needs no freeing. */
#ifndef RIFFLE_MODEL_PHRASE_H
#define RIFFLE_MODEL_PHRASE_H

#include "scheduler/token.h"

typedef struct {
    char text[600];
} phrase;

__attribute__((format(printf, 1, 2))) phrase phrase_make(const char *format, ...);
phrase phrase_count(uint64_t count);

/* Two or three significant digits. */
phrase phrase_number(double value);

/* Where the model may have no token, a team of 0 says so. Its phrase is then empty. */
phrase phrase_token(riffle_token token);

#endif

/* A token names one schedule, in text that is safe to paste into a shell. docs/format.md gives the grammar. */
#ifndef RIFFLE_SCHEDULER_TOKEN_H
#define RIFFLE_SCHEDULER_TOKEN_H

#include "scheduler/shuffle.h"

#include <stdbool.h>
#include <stddef.h>

enum { RIFFLE_TOKEN_SIZE = 64, RIFFLE_BASELINE_TEAM = 8, RIFFLE_MAX_TEAM = 4096, RIFFLE_MAX_RANKS = 65536 };

/* Numbered as users number them. */
typedef enum {
    RIFFLE_CONFIG_BASELINE,
    RIFFLE_CONFIG_REPEAT,
    RIFFLE_CONFIG_GEOMETRY,
    RIFFLE_CONFIG_SCHEDULE,
    RIFFLE_CONFIG_LOOP,
    RIFFLE_CONFIG_COUNT
} riffle_config;

typedef struct {
    riffle_config config;
    riffle_policy policy;
    uint32_t team;
    uint64_t seed;
    bool trials_only;   /* outside RIFFLE_TRIALS the order is the baseline's */
    bool may_overlap;   /* a thread that stalls is overtaken, at the price of exact replay */
    uint32_t ranks;     /* what the command's placeholder stands for; 0 where it has none */
    bool holds_counter; /* the cycle counter follows the held clock */
} riffle_token;

const char *riffle_config_name(riffle_config config);
const char *riffle_policy_name(riffle_policy policy);

void riffle_token_format(char text[RIFFLE_TOKEN_SIZE], const riffle_token *token);

/* Reads `length` bytes. Returns NULL, or why they are no token. */
const char *riffle_token_parse(riffle_token *token, const char *text, size_t length);

#endif

/* A token names one schedule, in text that is safe to paste into a shell. docs/format.md gives the grammar. */
#ifndef RIFFLE_SCHEDULER_TOKEN_H
#define RIFFLE_SCHEDULER_TOKEN_H

#include "scheduler/shuffle.h"

#include <stdbool.h>
#include <stddef.h>

enum { RIFFLE_TOKEN_SIZE = 128, RIFFLE_BASELINE_TEAM = 8, RIFFLE_MAX_TEAM = 4096, RIFFLE_MAX_RANKS = 65536 };

/* Numbered as users number them. */
typedef enum {
    RIFFLE_CONFIG_BASELINE,
    RIFFLE_CONFIG_REPEAT,
    RIFFLE_CONFIG_GEOMETRY,
    RIFFLE_CONFIG_SCHEDULE,
    RIFFLE_CONFIG_LOOP,
    RIFFLE_CONFIG_ENVIRONMENT,
    RIFFLE_CONFIG_JOINT, /* several of the above at once. A planned sweep adds it, and users cannot ask for it
                          */
    RIFFLE_CONFIG_COUNT
} riffle_config;

/* What a run may vary, as the bits of a set. It holds all the others. */
typedef enum {
    RIFFLE_SOURCE_GEOMETRY = 1 << 0,
    RIFFLE_SOURCE_SCHEDULE = 1 << 1,
    RIFFLE_SOURCE_LOOP = 1 << 2,
    RIFFLE_SOURCE_ADDRESS = 1 << 3,
    RIFFLE_SOURCE_UNINITIALISED = 1 << 4, /* the content of fresh memory */
    RIFFLE_SOURCE_SEED = 1 << 5,          /* hash seeds, and the system's random source */
    RIFFLE_SOURCES_OF_ENVIRONMENT = RIFFLE_SOURCE_ADDRESS | RIFFLE_SOURCE_UNINITIALISED | RIFFLE_SOURCE_SEED,
    RIFFLE_ALL_SOURCES =
        RIFFLE_SOURCE_GEOMETRY | RIFFLE_SOURCE_SCHEDULE | RIFFLE_SOURCE_LOOP | RIFFLE_SOURCES_OF_ENVIRONMENT
} riffle_source;

/* Who chooses the next thread: see scheduler/strategies/. */
typedef enum {
    RIFFLE_STRATEGY_MIXED, /* the seed draws one of the others */
    RIFFLE_STRATEGY_TURNS,
    RIFFLE_STRATEGY_AHEAD,
    RIFFLE_STRATEGY_RANDOM,
    RIFFLE_STRATEGY_PCT,
    RIFFLE_STRATEGY_POS,
    RIFFLE_STRATEGY_SITES,
    RIFFLE_STRATEGY_COUNT
} riffle_strategy_choice;

typedef struct {
    riffle_config config; /* where a sweep files the run. What the run varies is riffle_token_varies's to say */
    riffle_policy policy;
    uint32_t team;
    uint64_t seed;
    bool trials_only;   /* outside RIFFLE_TRIALS the order is the baseline's */
    bool may_overlap;   /* a thread that stalls is overtaken, at the price of exact replay */
    uint32_t ranks;     /* what the command's placeholder stands for; 0 where it has none */
    bool holds_counter; /* the cycle counter follows the held clock */
    uint32_t sources;   /* those that it varies; or 0 for all of its configuration's */
    riffle_strategy_choice strategy;
    uint32_t steps; /* about how many choices of a thread the run will make; 0 where that is not known */
    uint32_t multiprocessors; /* that a GPU seems to have; 0 for all of its own */
    /* The streams of a GPU are dealt out among that many turns, from 1, and those of this turn are held back.
     */
    uint32_t stream_turn, stream_turns;
    /* Only OpenMP's threads are scheduled, by the first three strategies, and neither the environment nor the
     * number of cores is held. */
    bool is_r1;
} riffle_token;

/* Whether the run varies any of those sources. */
bool riffle_token_varies(const riffle_token *token, uint32_t sources);

uint32_t riffle_config_sources(riffle_config config);
const char *riffle_config_name(riffle_config config);
const char *riffle_policy_name(riffle_policy policy);
const char *riffle_strategy_name(riffle_strategy_choice strategy);

void riffle_token_format(char text[RIFFLE_TOKEN_SIZE], const riffle_token *token);

/* Reads `length` bytes. Returns NULL, or why they are no token. */
const char *riffle_token_parse(riffle_token *token, const char *text, size_t length);

#endif

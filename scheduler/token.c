#include "scheduler/token.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LATEST_VERSION = 2, SEED_DIGITS = 16 };

/* One letter a policy, in the order of riffle_policy. */
static const char policy_letters[] = "ifsr";

typedef struct {
    const char *name;
    uint32_t sources;
} named_set;

/* The configurations, and then the sources that are only part of one. A token lists its set in this order, in
 * the first names that fit. Stored tokens depend on what each name stands for, so a new source needs a new
 * name. */
static const named_set sets[] = {
    [RIFFLE_CONFIG_BASELINE] = {"baseline", 0},
    [RIFFLE_CONFIG_REPEAT] = {"repeat", 0},
    [RIFFLE_CONFIG_GEOMETRY] = {"geometry", RIFFLE_SOURCE_GEOMETRY},
    [RIFFLE_CONFIG_SCHEDULE] = {"schedule", RIFFLE_SOURCE_SCHEDULE},
    [RIFFLE_CONFIG_LOOP] = {"loop", RIFFLE_SOURCE_LOOP},
    [RIFFLE_CONFIG_ENVIRONMENT] = {"environment", RIFFLE_SOURCES_OF_ENVIRONMENT},
    [RIFFLE_CONFIG_JOINT] = {"joint", RIFFLE_ALL_SOURCES},
    {"address", RIFFLE_SOURCE_ADDRESS},
    {"uninitialised", RIFFLE_SOURCE_UNINITIALISED},
    {"seed", RIFFLE_SOURCE_SEED},
};

enum { SET_COUNT = sizeof sets / sizeof *sets };

static uint32_t sources_of(const riffle_token *token)
{
    return token->sources ? token->sources : sets[token->config].sources;
}

bool riffle_token_varies(const riffle_token *token, uint32_t sources)
{
    return sources_of(token) & sources;
}

uint32_t riffle_config_sources(riffle_config config)
{
    return sets[config].sources;
}

const char *riffle_config_name(riffle_config config)
{
    return sets[config].name;
}

const char *riffle_strategy_name(riffle_strategy_choice strategy)
{
    static const char *const names[] = {"mixed", "turns", "ahead", "random", "pct", "pos", "sites"};
    return names[strategy];
}

const char *riffle_policy_name(riffle_policy policy)
{
    static const char *const names[] = {"identity", "fisher-yates", "sattolo", "reverse"};
    return names[policy];
}

__attribute__((format(printf, 2, 3))) static void append(char text[RIFFLE_TOKEN_SIZE], const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, RIFFLE_TOKEN_SIZE - length, format, arguments);
    va_end(arguments);
}

static void append_sources(char text[RIFFLE_TOKEN_SIZE], const riffle_token *token)
{
    uint32_t left = sources_of(token);
    if (!left)
        append(text, "%s", sets[token->config].name);
    for (const named_set *set = sets; set < sets + SET_COUNT; set++) {
        if (!set->sources || set->sources & ~left)
            continue;
        left &= ~set->sources;
        append(text, "%s%s", set->name, left ? "+" : "");
    }
}

void riffle_token_format(char text[RIFFLE_TOKEN_SIZE], const riffle_token *token)
{
    snprintf(text, RIFFLE_TOKEN_SIZE, "r%d-", token->is_r1 ? 1 : LATEST_VERSION);
    append_sources(text, token);
    append(text, "-%c%" PRIu32 "%s%s%s", policy_letters[token->policy], token->team,
           token->trials_only ? "t" : "", token->may_overlap ? "o" : "", token->holds_counter ? "c" : "");
    if (token->ranks)
        append(text, "n%" PRIu32, token->ranks);
    if (token->steps)
        append(text, "k%" PRIu32, token->steps);
    if (token->multiprocessors)
        append(text, "m%" PRIu32, token->multiprocessors);
    if (token->stream_turns)
        append(text, "s%" PRIu32 "of%" PRIu32, token->stream_turn, token->stream_turns);
    if (token->strategy != RIFFLE_STRATEGY_MIXED)
        append(text, "+%s", riffle_strategy_name(token->strategy));
    append(text, "-%016" PRIx64, token->seed);
    /* 251 is prime and above every character, so any one mistyped character changes the check. */
    uint32_t check = 0;
    for (const char *letter = text; *letter; letter++)
        check = (check * 31 + (uint8_t)*letter) % 251;
    append(text, "%02" PRIx32, check);
}

static bool skip(char **cursor, const char *expected)
{
    size_t length = strlen(expected);
    if (strncmp(*cursor, expected, length) != 0)
        return false;
    *cursor += length;
    return true;
}

/* A set is filed under the first configuration that has all of it. */
static bool read_sources(riffle_token *token, char **cursor)
{
    uint32_t sources = 0;
    do {
        const named_set *set = sets;
        while (!skip(cursor, set->name))
            if (++set == sets + SET_COUNT)
                return false;
        sources |= set->sources;
        if (!set->sources)
            token->config = (riffle_config)(set - sets);
    } while (skip(cursor, "+"));
    while (sources & ~sets[token->config].sources)
        token->config++;
    token->sources = sources == sets[token->config].sources ? 0 : sources;
    return true;
}

static bool read_strategy(riffle_token *token, char **cursor)
{
    while (!skip(cursor, riffle_strategy_name(token->strategy)))
        if (++token->strategy == RIFFLE_STRATEGY_COUNT)
            return false;
    return true;
}

static bool fits_r1(const riffle_token *token)
{
    return token->config <= RIFFLE_CONFIG_LOOP && !token->sources && !token->holds_counter && !token->steps &&
           !token->multiprocessors && !token->stream_turns && token->strategy == RIFFLE_STRATEGY_MIXED;
}

static bool read_fields(riffle_token *token, char *cursor)
{
    if (!read_sources(token, &cursor))
        return false;
    const char *letter = skip(&cursor, "-") && *cursor ? strchr(policy_letters, *cursor++) : NULL;
    if (!letter)
        return false;
    token->policy = (riffle_policy)(letter - policy_letters);

    uint64_t team = strtoull(cursor, &cursor, 10);
    token->team = (uint32_t)team;
    token->trials_only = skip(&cursor, "t");
    token->may_overlap = skip(&cursor, "o");
    token->holds_counter = skip(&cursor, "c");
    uint64_t ranks = skip(&cursor, "n") ? strtoull(cursor, &cursor, 10) : 0;
    token->ranks = (uint32_t)ranks;
    token->steps = skip(&cursor, "k") ? (uint32_t)strtoull(cursor, &cursor, 10) : 0;
    token->multiprocessors = skip(&cursor, "m") ? (uint32_t)strtoull(cursor, &cursor, 10) : 0;
    token->stream_turn = skip(&cursor, "s") ? (uint32_t)strtoull(cursor, &cursor, 10) : 0;
    token->stream_turns = skip(&cursor, "of") ? (uint32_t)strtoull(cursor, &cursor, 10) : 0;
    if (skip(&cursor, "+") && !read_strategy(token, &cursor))
        return false;
    if (ranks > RIFFLE_MAX_RANKS || team < 1 || team > RIFFLE_MAX_TEAM || !skip(&cursor, "-"))
        return false;

    char seed[SEED_DIGITS + 1] = {0};
    memcpy(seed, cursor, strnlen(cursor, SEED_DIGITS));
    token->seed = strtoull(seed, NULL, 16);
    return !token->is_r1 || fits_r1(token);
}

const char *riffle_token_parse(riffle_token *token, const char *text, size_t length)
{
    char given[RIFFLE_TOKEN_SIZE] = {0}, canonical[RIFFLE_TOKEN_SIZE] = "";
    memcpy(given, text, length < sizeof given ? length : sizeof given - 1);

    char *after_version = given;
    uint64_t version = given[0] == 'r' ? strtoull(given + 1, &after_version, 10) : 0;
    if (version == 0 || *after_version != '-')
        return "a token starts with 'r1-' or 'r2-'";
    if (version > LATEST_VERSION)
        return "it was made by a newer riffle";
    *token = (riffle_token){.is_r1 = version == 1};
    if (read_fields(token, after_version + 1))
        riffle_token_format(canonical, token);
    return strlen(canonical) == length && strcmp(canonical, given) == 0 ? NULL : "it is cut short or mistyped";
}

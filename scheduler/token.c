#include "scheduler/token.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LATEST_VERSION = 2, SEED_DIGITS = 16 };

/* One letter a policy, in the order of riffle_policy. */
static const char policy_letters[] = "ifsr";

const char *riffle_config_name(riffle_config config)
{
    static const char *const names[] = {"baseline", "repeat", "geometry", "schedule", "loop"};
    return names[config];
}

const char *riffle_policy_name(riffle_policy policy)
{
    static const char *const names[] = {"identity", "fisher-yates", "sattolo", "reverse"};
    return names[policy];
}

void riffle_token_format(char text[RIFFLE_TOKEN_SIZE], const riffle_token *token)
{
    char ranks[16] = "";
    if (token->ranks)
        snprintf(ranks, sizeof ranks, "n%" PRIu32, token->ranks);
    /* The earliest that can name this schedule. */
    int32_t version = token->holds_counter ? 2 : 1;
    size_t length = (size_t)snprintf(text, RIFFLE_TOKEN_SIZE, "r%d-%s-%c%" PRIu32 "%s%s%s%s-%016" PRIx64,
                                     version, riffle_config_name(token->config), policy_letters[token->policy],
                                     token->team, token->trials_only ? "t" : "", token->may_overlap ? "o" : "",
                                     token->holds_counter ? "c" : "", ranks, token->seed);
    /* 251 is prime and above every character, so any one mistyped character changes the check. */
    uint32_t check = 0;
    for (size_t i = 0; i < length; i++)
        check = (check * 31 + (uint8_t)text[i]) % 251;
    snprintf(text + length, RIFFLE_TOKEN_SIZE - length, "%02" PRIx32, check);
}

static bool skip(char **cursor, const char *expected)
{
    size_t length = strlen(expected);
    if (strncmp(*cursor, expected, length) != 0)
        return false;
    *cursor += length;
    return true;
}

static bool read_fields(riffle_token *token, char *cursor)
{
    token->config = RIFFLE_CONFIG_BASELINE;
    while (!skip(&cursor, riffle_config_name(token->config)))
        if (++token->config == RIFFLE_CONFIG_COUNT)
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
    if (ranks > RIFFLE_MAX_RANKS || team < 1 || team > RIFFLE_MAX_TEAM || !skip(&cursor, "-"))
        return false;

    char seed[SEED_DIGITS + 1] = {0};
    memcpy(seed, cursor, strnlen(cursor, SEED_DIGITS));
    token->seed = strtoull(seed, NULL, 16);
    return true;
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
    if (read_fields(token, after_version + 1))
        riffle_token_format(canonical, token);
    return strlen(canonical) == length && strcmp(canonical, given) == 0 ? NULL : "it is cut short or mistyped";
}

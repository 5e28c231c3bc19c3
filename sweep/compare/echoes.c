#include "sweep/compare/echoes.h"

#include "sweep/formats/numbers.h"

#include <stdlib.h>

enum { ALL_KINDS = (1 << ECHO_KINDS) - 1, LARGEST_PROCESS_ID = 1 << 22 };

/* A plain run's team is the real runtime's choice, which riffle does not learn. */
static bool is_known(const run *of, echo_kind kind)
{
    return kind != ECHO_OF_TEAM || of->token.config != RIFFLE_CONFIG_REPEAT;
}

uint32_t echo_kinds_of(const run *of, uint64_t number)
{
    if (number == 0 || number > LARGEST_PROCESS_ID)
        return 0;
    /* A hybrid program also prints the threads of all its ranks. */
    bool is_asked_for = number == of->token.team || number == (uint64_t)of->token.team * of->ranks;
    bool is_team = number == of->team || (is_known(of, ECHO_OF_TEAM) && is_asked_for);
    return is_team << ECHO_OF_TEAM | (number == of->token.ranks) << ECHO_OF_RANKS |
           run_has_process(of, number) << ECHO_OF_PROCESS | (number == of->gpu.multiprocessors) << ECHO_OF_GPU;
}

bool echo_may_be_unknown_team(const run *a, const run *b, uint64_t number)
{
    return is_known(a, ECHO_OF_TEAM) != is_known(b, ECHO_OF_TEAM) && number > 0 && number <= RIFFLE_MAX_TEAM;
}

uint64_t echo_find_process_ids(const run *own, text_token a, const run *other, text_token b)
{
    uint64_t ids = 0, bit = 1;
    for (digit_run x = {0}, y = {0}; number_next_digits(&x, a) && number_next_digits(&y, b); bit <<= 1)
        if (x.value != y.value && run_has_process(own, x.value) && run_has_process(other, y.value))
            ids |= bit;
    return ids;
}

/* A program also prints its GPU's cores, or a grid that fills it. */
static uint32_t kinds_like(const run *of, uint64_t number, const run *beside)
{
    uint32_t count = of->gpu.multiprocessors;
    bool fills_gpu = count && number && number <= UINT32_MAX && number % count == 0;
    bool may_be_team = !is_known(of, ECHO_OF_TEAM) && echo_may_be_unknown_team(of, beside, number);
    return echo_kinds_of(of, number) | fills_gpu << ECHO_OF_GPU | may_be_team << ECHO_OF_TEAM;
}

static uint32_t shared_kinds(const run *own, uint64_t x, const run *other, uint64_t y)
{
    bool is_in_proportion = x * other->gpu.multiprocessors == y * own->gpu.multiprocessors;
    return kinds_like(own, x, other) & kinds_like(other, y, own) &
           ~((uint32_t)!is_in_proportion << ECHO_OF_GPU);
}

static bool explains_by(uint32_t kinds, const run *own, text_token a, const run *other, text_token b)
{
    bool has_moved = false;
    digit_run x = {0}, y = {0};
    while (number_next_digits(&x, a) && number_next_digits(&y, b)) {
        if (text_are_same(x.digits, y.digits))
            continue;
        if (x.value == y.value || !(kinds & shared_kinds(own, x.value, other, y.value)))
            return false;
        has_moved = true;
    }
    return has_moved && number_differ_only_in_digits(a, b);
}

bool echo_explains(const run *own, text_token a, const run *other, text_token b)
{
    return explains_by(ALL_KINDS, own, a, other, b);
}

void echo_evidence_add(echo_evidence *known, uint64_t index, const run *own, text_token a, const run *other,
                       text_token b)
{
    uint32_t candidates = 0, holding = 0, moving = 0;
    digit_run x = {0}, y = {0};
    while (number_next_digits(&x, a)) {
        uint32_t kinds = kinds_like(own, x.value, other);
        uint32_t shared = number_next_digits(&y, b) && kinds ? shared_kinds(own, x.value, other, y.value) : 0;
        candidates |= kinds;
        holding |= shared;
        moving |= x.value != y.value ? shared : 0;
    }
    for (echo_kind kind = 0; candidates && kind < ECHO_KINDS; kind++) {
        if (!(candidates >> kind & 1) || !is_known(own, kind) || !is_known(other, kind))
            continue;
        if (!(holding >> kind & 1))
            bit_set_add(&known->kinds[kind].refuted, index);
        else if (moving >> kind & 1)
            bit_set_add(&known->kinds[kind].seen, index);
    }
    if (moving && a.kind == TEXT_WORD)
        bit_set_add(&known->in_words, index);
}

static bool has_other_number(const run *own, const run *other, echo_kind kind)
{
    if (kind == ECHO_OF_GPU)
        return other->gpu.multiprocessors != own->gpu.multiprocessors;
    if (kind == ECHO_OF_RANKS)
        return other->token.ranks != own->token.ranks;
    if (kind == ECHO_OF_TEAM)
        return other->token.ranks == own->token.ranks &&
               riffle_token_varies(&other->token, RIFFLE_SOURCE_GEOMETRY) &&
               !(echo_kinds_of(other, own->token.team) & 1 << ECHO_OF_TEAM);
    FOR_EACH(id, own->processes)
        if (run_has_process(other, *id))
            return false;
    return other->processes.count > 0;
}

void echo_evidence_add_copy(echo_evidence *known, const run *own, const run *other, uint64_t first,
                            uint64_t end)
{
    for (echo_kind kind = 0; kind < ECHO_KINDS; kind++) {
        if (!has_other_number(own, other, kind))
            continue;
        if (end == UINT64_MAX)
            known->kinds[kind].refutes_all = true;
        else
            bit_set_add_range(&known->kinds[kind].refuted, first, end);
    }
}

static uint32_t proved_kinds(const echo_evidence *known, uint64_t index)
{
    uint32_t kinds = 0;
    for (echo_kind kind = 0; kind < ECHO_KINDS; kind++)
        if (!known->kinds[kind].refutes_all && bit_set_has(&known->kinds[kind].seen, index) &&
            !bit_set_has(&known->kinds[kind].refuted, index))
            kinds |= 1U << kind;
    return kinds;
}

bool echo_evidence_explains(const echo_evidence *known, uint64_t index, const run *own, text_token a,
                            const run *other, text_token b)
{
    uint32_t kinds = proved_kinds(known, index);
    return kinds && explains_by(kinds, own, a, other, b);
}

uint64_t echo_evidence_count(const echo_evidence *known, bool with_words)
{
    uint64_t count = 0, end = 0;
    for (echo_kind kind = 0; kind < ECHO_KINDS; kind++)
        end = 64 * known->kinds[kind].seen.count > end ? 64 * known->kinds[kind].seen.count : end;
    for (uint64_t index = 0; index < end; index++)
        count += proved_kinds(known, index) && (with_words || !bit_set_has(&known->in_words, index));
    return count;
}

void echo_evidence_free(echo_evidence *known)
{
    for (echo_kind kind = 0; kind < ECHO_KINDS; kind++) {
        free(known->kinds[kind].seen.items);
        free(known->kinds[kind].refuted.items);
    }
    free(known->in_words.items);
}

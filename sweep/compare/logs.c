#include "sweep/compare/logs.h"

#include "scheduler/philox.h"
#include "sweep/compare/progress_lines.h"
#include "sweep/compare/texts.h"

#include <stdlib.h>

#define LOG_ROOM ((size_t)512 << 20)

enum { MOST_STRAYS = 256, MOST_PEERS = 64, WORDINGS_OF_WRECK = 4 };

typedef struct {
    line_pool lines, progress;
    line_indices strays; /* the first few lines that have no equal in the other run */
} log_pools;

typedef struct {
    const output_pair *pair;
    /* With a floating-point value in either run, since 3 may become 3.0000002: */
    index_table real_wordings, real_columns;
    log_pools expected, found;
} log_comparison;

/* The parts of a version or an address, such as 4.1.2, are no measurements. */
static bool is_real(const text_line *line, uint32_t term)
{
    text_token token = line_term(line, term);
    return token.kind == TEXT_REAL && token.start[token.length] != '.' &&
           !(token.start[0] == '.' && term > 0 && token.blanks == 0 &&
             line->tokens[line->terms[term] - 1].kind == TEXT_REAL);
}

static void find_real_columns(log_comparison *state, const run_output *output)
{
    line_reader reader = output_open_lines(state->pair->against->source, output);
    while (lines_next(&reader)) {
        for (uint32_t term = 0; term < reader.line.width; term++) {
            if (line_term(&reader.line, term).kind != TEXT_REAL)
                continue;
            index_table_add(&state->real_wordings, reader.line.wording);
            index_table_add(&state->real_columns, riffle_mix(reader.line.wording, term));
        }
    }
    lines_close(&reader);
}

static log_pools load(const log_comparison *state, const run_output *output)
{
    log_pools pools = {.lines.room = LOG_ROOM, .progress.room = PROGRESS_ROOM};
    marked_reader reader = difference_open_text(state->pair, output, output == state->pair->compared->output);
    for (const text_line *line; (line = marked_next(&reader));)
        if (index_table_has(&state->real_wordings, line->wording))
            marked_add_to_pool(marked_is_progress(&reader) ? &pools.progress : &pools.lines, &reader);
    marked_close(&reader);
    return pools;
}

/* Masks all that does not count. False where that is everything. */
static bool mask_line(timer_mask *mask, const log_comparison *state, const pooled_line *own)
{
    const text_line *line = &own->line;
    marks_fill_mask(mask, marks_find(state->pair->marks, line->wording), line, own->ordinal);
    bool has_any = false;
    for (uint32_t term = 0; term < line->width; term++) {
        text_token token = line_term(line, term);
        bool counts = token.kind == TEXT_INTEGER
                          ? index_table_has(&state->real_columns, riffle_mix(line->wording, term))
                          : is_real(line, term);
        has_any |= counts && !mask->terms[term];
        mask->terms[term] |= !counts && text_is_value(token);
    }
    return has_any;
}

static line_indices list_strays(const line_pool *pool)
{
    line_indices strays = {0};
    for (size_t i = 0; i < pool->lines.count && strays.count < MOST_STRAYS; i++)
        if (!pool->lines.items[i].is_taken)
            LIST_ADD(strays, i);
    return strays;
}

/* The start of another writer's text may be stuck to a value, in either line. */
static bool holds_value(const text_line *line, text_token value)
{
    for (const text_token *token = line->tokens; token < line->tokens + line->count; token++)
        if (token->kind == TEXT_REAL && token->length <= value.length &&
            memcmp(token->start, value.start, token->length) == 0)
            return true;
    return memmem(line->text, line->length, value.start, value.length);
}

/* Writers that run at once can cut into each other's lines. Its values are then found in strays of another
 * length. */
static bool is_garbled_in(const log_comparison *state, const pooled_line *line, const log_pools *others)
{
    timer_mask mask;
    mask_line(&mask, state, line);
    for (uint32_t term = 0; term < line->line.width; term++) {
        text_token value = line_term(&line->line, term);
        bool is_found = mask.terms[term] || !text_is_number(value);
        for (size_t i = 0; i < others->strays.count && !is_found; i++) {
            const pooled_line *stray = &others->lines.lines.items[others->strays.items[i]];
            is_found = stray->line.width != line->line.width && stray->family != line->family &&
                       holds_value(&stray->line, value);
        }
        if (!is_found)
            return false;
    }
    return others->strays.count > 0;
}

/* A line for each thread tells of that thread's share, and another team has other shares. */
static bool is_one_for_each_thread(const log_comparison *state, uint64_t family)
{
    const run *own = state->pair->against->run, *other = state->pair->other;
    uint64_t own_lines = line_pool_members(&state->expected.lines, family).count,
             other_lines = line_pool_members(&state->found.lines, family).count;
    uint64_t own_ranks = own->ranks ? own->ranks : 1, other_ranks = other->ranks ? other->ranks : 1;
    uint64_t own_threads = own_ranks * (own->team ? own->team : 1),
             other_threads = other_ranks * (other->team ? other->team : 1);
    return own_lines != other_lines && (own_lines * other_threads == other_lines * own_threads ||
                                        own_lines * other_ranks == other_lines * own_ranks);
}

/* But a value that all threads print alike is no share. */
static void mask_shares(timer_mask *mask, const line_pool *pool, const pooled_line *own)
{
    line_indices members = line_pool_members(pool, own->family);
    for (uint32_t term = 0; term < own->line.width; term++) {
        bool is_shared = false;
        for (size_t i = 0; i < members.count && i < MOST_PEERS && !mask->terms[term] && !is_shared; i++) {
            const text_line *other =
                &pool->lines.items[members.items[(own->place + 1 + i) % members.count]].line;
            is_shared = other != &own->line && term < other->width &&
                        text_are_same(line_term(other, term), line_term(&own->line, term));
        }
        mask->terms[term] |= !is_shared;
    }
}

static void compare_values(const log_comparison *state, const pooled_line *own, pooled_line *twin)
{
    const output_pair *pair = state->pair;
    const text_line *line = &own->line;
    timer_mask mask;
    alignment places;
    mask_line(&mask, state, own);
    align_terms(&places, line, &twin->line, &mask);
    if (is_one_for_each_thread(state, own->family))
        mask_shares(&mask, &state->expected.lines, own);
    twin->is_taken = true;
    for (uint32_t term = 0; term < line->width; term++) {
        if (mask.terms[term] || places.twins[term] == ALIGN_NONE)
            continue;
        text_token a = line_term(line, term), b = line_term(&twin->line, places.twins[term]);
        token_pair tokens = walk_pair_at(line, line->terms[term], b);
        if (text_are_reals(a, b) && !text_are_same(a, b) &&
            !echo_explains(pair->against->run, a, pair->other, b))
            difference_note_numbers(pair, &tokens);
    }
}

/* A word may change with the result, as "converged, residual 1e-9" becomes "stalled, residual 1e-3". */
static pooled_line *find_reworded(log_comparison *state, const pooled_line *own)
{
    FOR_EACH(index, state->found.strays) {
        pooled_line *other = &state->found.lines.lines.items[*index];
        if (!other->is_taken && line_pool_members(&state->expected.lines, other->family).count == 0 &&
            line_count_values(&other->line) == line_count_values(&own->line) &&
            align_are_alike(&own->line, &other->line, ALIKE_IN_MOST_WORDS))
            return other;
    }
    return NULL;
}

static void pair_leftover(log_comparison *state, const pooled_line *own)
{
    if (is_garbled_in(state, own, &state->found))
        return;
    bool is_clear;
    pooled_line *twin =
        line_pool_find_nearest(&state->found.lines, &is_clear, &own->line, own->family, own->place);
    twin = twin ? twin : find_reworded(state, own);
    if (twin && !is_garbled_in(state, twin, &state->expected))
        compare_values(state, own, twin);
}

/* Of the two runs' wordings with a floating-point value. */
static size_t count_wordings_not_in(const log_comparison *state, const run_output *log)
{
    index_table met = {0};
    line_reader reader = output_open_lines(state->pair->against->source, log);
    while (lines_next(&reader))
        if (index_table_has(&state->real_wordings, reader.line.wording))
            index_table_add(&met, reader.line.wording);
    lines_close(&reader);
    size_t count = state->real_wordings.count - met.count;
    index_table_free(&met);
    return count;
}

/* Threads that really run at once, and write a line in pieces, can leave any value in any line. New wordings
 * give that away. In the baseline, threads take turns, unless they are the program's own. */
static bool is_wrecked(const log_comparison *state)
{
    const output_pair *pair = state->pair;
    const run *own = pair->against->run, *baseline = pair->against->baseline;
    if (own->token.config == RIFFLE_CONFIG_REPEAT) {
        const run_output *whole = baseline ? run_find_output(baseline, pair->twin) : NULL;
        return count_wordings_not_in(state, whole ? whole : pair->twin) > 0;
    }
    return own->gaps.count > 0 &&
           count_wordings_not_in(state, pair->twin) + count_wordings_not_in(state, pair->compared->output) >=
               WORDINGS_OF_WRECK;
}

/* Lines with equal values go first, so that a leftover can be paired only with another. */
static void pair_lines(log_comparison *state)
{
    line_indices leftovers = {0};
    FOR_EACH(own, state->expected.lines.lines) {
        timer_mask mask;
        if (!mask_line(&mask, state, own))
            continue;
        pooled_line *twin = line_pool_find_equal(&state->found.lines, own, &mask);
        if (twin)
            twin->is_taken = own->is_taken = true;
        else
            LIST_ADD(leftovers, (size_t)(own - state->expected.lines.lines.items));
    }
    state->expected.strays = list_strays(&state->expected.lines);
    state->found.strays = list_strays(&state->found.lines);
    if (leftovers.count == 0 || !is_wrecked(state)) {
        FOR_EACH(index, leftovers)
            pair_leftover(state, &state->expected.lines.lines.items[*index]);
    } else if (state->pair->against->run->token.config != RIFFLE_CONFIG_REPEAT) {
        /* For plain runs it is no gap, since the other runs' lines are whole. */
        difference_note_gap(
            state->pair->result,
            format_text(
                "standard error, where threads cut into each other's lines; write each line with one call"));
    }
    free(leftovers.items);
    free(state->expected.strays.items);
    free(state->found.strays.items);
}

void logs_compare(const output_pair *pair)
{
    log_comparison state = {.pair = pair};
    pair->result->aside = texts_describe_all_but_reals(pair);
    find_real_columns(&state, pair->compared->output);
    find_real_columns(&state, pair->twin);
    if (state.real_wordings.count > 0) {
        state.expected = load(&state, pair->compared->output);
        state.found = load(&state, pair->twin);
    }
    if (state.expected.lines.is_full || state.found.lines.is_full)
        difference_note_gap(pair->result,
                            format_text("standard error, which has too many lines with floating-point "
                                        "values to hold in memory; send it to a file, or see --ignore"));
    else
        pair_lines(&state);
    progress_lines_compare(pair, &state.expected.progress, &state.found.progress);
    line_pool_free(&state.expected.lines);
    line_pool_free(&state.expected.progress);
    line_pool_free(&state.found.lines);
    line_pool_free(&state.found.progress);
    index_table_free(&state.real_wordings);
    index_table_free(&state.real_columns);
}

#include "sweep/compare/pairing.h"

#include "scheduler/philox.h"
#include "sweep/compare/echoes.h"
#include "sweep/formats/numbers.h"

#include <ctype.h>
#include <stdlib.h>

/* A name that varies is looked for among this many on either side of its place in the order of names. */
enum { NEIGHBOURS = 32 };

typedef struct {
    uint64_t key; /* equal for files that may be twins */
    const run_output *output;
    size_t index; /* among its run's outputs */
} keyed_file;

typedef LIST(keyed_file) keyed_files;

typedef struct {
    const run *own, *other;
    const name_rule *rules;
    pairing made;
    bool is_learning; /* which fields vary, so that none may be passed over on a guess */
} pairing_state;

static text_token name_of(const run_output *output)
{
    return text_whole(run_output_label(output));
}

/* The end of that many fields from the start, each with the mark after it; or NULL where it has no more. */
static const char *skip_fields(const char *name, uint32_t fields)
{
    for (; fields > 0; fields -= !isalnum((uint8_t)*name++))
        if (!*name)
            return NULL;
    return name;
}

static const char *start_of_last_fields(const char *name, uint32_t fields)
{
    const char *start = strchr(name, '\0');
    for (; fields > 0; fields -= !isalnum((uint8_t) * --start))
        if (start == name)
            return NULL;
    return start;
}

char *pairing_star_fields(const char *name, name_rule rule)
{
    const char *lead_end = skip_fields(name, rule.lead), *trail_start = start_of_last_fields(name, rule.trail);
    if (!lead_end || !trail_start || lead_end > trail_start)
        return copy_text(name);
    return format_text("%.*s*%s", (int32_t)(lead_end - name), name, trail_start);
}

/* Leaves out each number that could be an echo in either run. */
static uint64_t hash_part(uint64_t hash, text_token part, const pairing_state *state)
{
    for (digit_run run = {0};;) {
        bool has_digits = number_next_digits(&run, part);
        bool is_echo = echo_kinds_of(state->own, run.value) || echo_kinds_of(state->other, run.value) ||
                       (!state->is_learning && echo_may_be_unknown_team(state->own, state->other, run.value));
        hash =
            text_hash(hash, text_word(run.before.start, run.digits.start + (is_echo ? 0 : run.digits.length)));
        if (!has_digits)
            return hash;
    }
}

static uint64_t hash_ends(const char *name, uint32_t lead, uint32_t trail, const pairing_state *state)
{
    const char *lead_end = skip_fields(name, lead), *trail_start = start_of_last_fields(name, trail);
    if (!lead_end || !trail_start || lead_end > trail_start)
        return 0;
    uint64_t hash = hash_part(1, text_word(name, lead_end), state);
    return hash_part(hash, text_word(trail_start, strchr(name, '\0')), state);
}

static name_rule rule_of(const pairing_state *state, size_t index)
{
    return state->rules ? state->rules[index] : (name_rule){0};
}

static bool are_same_rule(name_rule a, name_rule b)
{
    return a.kind == b.kind && a.lead == b.lead && a.trail == b.trail;
}

static int compare_keyed(const void *first, const void *second)
{
    const keyed_file *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return strverscmp(run_output_label(a->output), run_output_label(b->output));
}

/* The files of either run that are still free, and of the first run only those with this rule. */
static keyed_files list_free_files(const pairing_state *state, const run *of, bool is_own, name_rule rule)
{
    keyed_files files = {0};
    for (size_t i = 0; i < of->outputs.count; i++) {
        const run_output *output = &of->outputs.items[i];
        bool is_free = is_own ? !state->made.twins[i] && are_same_rule(rule_of(state, i), rule)
                              : !bit_set_has(&state->made.taken, i);
        if (output->kind != OUTPUT_FILE || !is_free)
            continue;
        uint64_t key = rule.kind == NAME_STEADY
                           ? hash_part(0, name_of(output), state)
                           : hash_ends(run_output_label(output), rule.lead, rule.trail, state);
        LIST_ADD(files, (keyed_file){key, output, i});
    }
    if (files.count > 1)
        qsort(files.items, files.count, sizeof *files.items, compare_keyed);
    return files;
}

static void join(pairing_state *state, size_t own, const run_output *other)
{
    state->made.twins[own] = other;
    bit_set_add(&state->made.taken, (uint64_t)(other - state->other->outputs.items));
}

static uint32_t count_changed_numbers(text_token a, text_token b)
{
    uint32_t count = 0;
    for (digit_run x = {0}, y = {0}; number_next_digits(&x, a) && number_next_digits(&y, b);)
        count += x.value != y.value;
    return count;
}

/* The lower, the likelier a twin; negative for none. Among equals, the order of their names decides. */
static int64_t cost_of_pair(const pairing_state *state, name_rule rule, const run_output *own,
                            const run_output *other)
{
    bool differs = !run_outputs_are_same(own, other);
    if (rule.kind != NAME_STEADY)
        return rule.kind == NAME_RANDOM && differs;
    if (!echo_explains(state->own, name_of(own), state->other, name_of(other)))
        return -1;
    return 2 * count_changed_numbers(name_of(own), name_of(other)) + differs;
}

/* Pairs what it can at no more than that cost, and returns how many. */
static size_t pair_group(pairing_state *state, name_rule rule, keyed_files own, keyed_files others,
                         int64_t most)
{
    size_t paired = 0;
    FOR_EACH(file, own) {
        const run_output *best = NULL;
        int64_t least = most;
        if (state->made.twins[file->index])
            continue;
        for (const keyed_file *other = others.items; other < others.items + others.count && least >= 0;
             other++) {
            if (bit_set_has(&state->made.taken, other->index))
                continue;
            int64_t cost = cost_of_pair(state, rule, file->output, other->output);
            if (cost >= 0 && cost <= least) {
                best = other->output;
                least = cost - 1;
            }
        }
        if (best)
            join(state, file->index, best);
        paired += best != NULL;
    }
    return paired;
}

static void pair_alike(pairing_state *state, name_rule rule, keyed_files own, keyed_files others)
{
    /* Only their contents tell files with random names apart, and only their order those named by the clock. */
    bool is_unsure = rule.kind == NAME_RANDOM ? pair_group(state, rule, own, others, 0) + 1 < own.count
                                              : rule.kind == NAME_FOLLOWS_CLOCK && own.count != others.count;
    FOR_EACH(file, own)
        if (is_unsure && !state->made.twins[file->index])
            bit_set_add(&state->made.unsure, file->index);
    pair_group(state, rule, own, others, INT64_MAX);
}

static keyed_files take_group(keyed_files *rest, uint64_t key)
{
    for (; rest->count > 0 && rest->items->key < key; rest->count--)
        rest->items++;
    keyed_files group = {rest->items, 0};
    for (; rest->count > 0 && rest->items->key == key; rest->count--, group.count++)
        rest->items++;
    return group;
}

static void pair_by_rule(pairing_state *state, name_rule rule)
{
    keyed_files own = list_free_files(state, state->own, true, rule),
                others = own.count ? list_free_files(state, state->other, false, rule) : (keyed_files){0};
    for (keyed_files own_rest = own, others_rest = others; own_rest.count > 0;) {
        uint64_t key = own_rest.items->key;
        keyed_files group = take_group(&own_rest, key);
        pair_alike(state, rule, group, take_group(&others_rest, key));
    }
    free(own.items);
    free(others.items);
}

static int compare_rules(const void *first, const void *second)
{
    const name_rule *a = first, *b = second;
    int64_t by_fields = (int64_t)b->lead + b->trail - a->lead - a->trail;
    return by_fields ? (int32_t)by_fields : memcmp(a, b, sizeof *a);
}

pairing pairing_make(const run *own, const run *other, const name_rule *rules)
{
    pairing_state state = {own, other, rules,
                           .made = {.twins = need(calloc(own->outputs.count + 1, sizeof(void *)))}};
    LIST(name_rule) varying = {0};
    for (size_t i = 0; i < own->outputs.count; i++) {
        const run_output *output = &own->outputs.items[i], *twin = run_find_output(other, output);
        if (rule_of(&state, i).kind != NAME_STEADY)
            LIST_ADD(varying, rule_of(&state, i));
        else if (twin)
            join(&state, i, twin);
    }
    pair_by_rule(&state, (name_rule){0});
    /* The strictest rule goes first. */
    if (varying.count > 1)
        qsort(varying.items, varying.count, sizeof(name_rule), compare_rules);
    for (size_t i = 0; i < varying.count; i++)
        if (i == 0 || !are_same_rule(varying.items[i], varying.items[i - 1]))
            pair_by_rule(&state, varying.items[i]);
    free(varying.items);
    return state.made;
}

void pairing_free(pairing *made)
{
    free(made->twins);
    free(made->taken.items);
    free(made->unsure.items);
}

static name_rule rule_between(const pairing_state *state, const char *a, const char *b)
{
    name_rule rule = {0};
    for (uint64_t hash;
         (hash = hash_ends(a, rule.lead + 1, 0, state)) && hash == hash_ends(b, rule.lead + 1, 0, state);)
        rule.lead++;
    for (uint64_t hash; (hash = hash_ends(a, rule.lead, rule.trail + 1, state)) &&
                        hash == hash_ends(b, rule.lead, rule.trail + 1, state);)
        rule.trail++;
    return rule;
}

static void learn_from_control(name_rule *rules, const run *baseline, const run *control)
{
    pairing_state state = {baseline, control, NULL, pairing_make(baseline, control, NULL), .is_learning = true};
    keyed_files own = list_free_files(&state, baseline, true, (name_rule){0}),
                others = list_free_files(&state, control, false, (name_rule){.kind = NAME_RANDOM});
    for (size_t i = 0; i < own.count; i++)
        own.items[i].key = 0;
    if (own.count > 1)
        qsort(own.items, own.count, sizeof *own.items, compare_keyed);
    for (size_t i = 0; i < own.count && others.count > 0; i++) {
        name_rule best = {0}, *rule = &rules[own.items[i].index];
        size_t middle = i * others.count / own.count;
        for (size_t k = middle > NEIGHBOURS ? middle - NEIGHBOURS : 0;
             k < others.count && k <= middle + NEIGHBOURS; k++) {
            name_rule found = rule_between(&state, run_output_label(own.items[i].output),
                                           run_output_label(others.items[k].output));
            best = found.lead + found.trail > best.lead + best.trail ? found : best;
        }
        if (rule->kind != NAME_STEADY) {
            best.lead = rule->lead < best.lead ? rule->lead : best.lead;
            best.trail = rule->trail < best.trail ? rule->trail : best.trail;
        }
        best.kind = control->clock.step == 0 || rule->kind == NAME_RANDOM ? NAME_RANDOM : NAME_FOLLOWS_CLOCK;
        *rule = best;
    }
    free(own.items);
    free(others.items);
    pairing_free(&state.made);
}

name_rule *pairing_learn_rules(const clock_experiment *experiment)
{
    name_rule *rules = need(calloc(experiment->runs[0]->outputs.count + 1, sizeof *rules));
    for (uint32_t i = 1; i < experiment->count; i++)
        learn_from_control(rules, experiment->runs[0], experiment->runs[i]);
    if (experiment->reseeded)
        learn_from_control(rules, experiment->runs[0], experiment->reseeded);
    return rules;
}

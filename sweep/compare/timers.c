#include "sweep/compare/timers.h"

#include "sweep/compare/pairing.h"

#include <math.h>

enum { USUAL, AGAIN, FAST, RUNS };

/* The fast clock moves a timer a thousandfold. Chance must move it far less, if at all. */
#define LEAST_LEAD_OVER_CHANCE 50.0
#define LEAST_CHANGE_AMID_NOISE 0.01

typedef struct {
    const run_output *outputs[RUNS];
    const line_filter *filter;
    bool is_noisy; /* on a GPU, a value may be the same twice and then move by chance */
    timer_set found;
} search;

static double distance(long double a, long double b)
{
    return a == b ? 0 : (double)(fabsl(a - b) / fminl(fabsl(a), fabsl(b)));
}

/* For a value that the fast clock changed. */
static bool outruns_chance(const search *state, long double usual, long double again, long double fast)
{
    double moved = distance(usual, fast);
    if (usual == again || (isnan(usual) && isnan(again)))
        return !state->is_noisy || !(moved < LEAST_CHANGE_AMID_NOISE);
    return moved > LEAST_LEAD_OVER_CHANCE * fmax(1, distance(usual, again));
}

static text_reader open_text(const search *state, uint32_t which, const line_marks *marks)
{
    return text_open(object_open(&state->outputs[which]->values, NULL), state->filter, marks);
}

static int64_t count_lines(const search *state, uint32_t which)
{
    text_reader reader = open_text(state, which, NULL);
    int64_t lines = 0;
    for (line_shape shape; text_next_shape(&reader, &shape);)
        lines++;
    text_close(&reader);
    return lines;
}

/* Progress messages come and go with the clock, and "2 s" may become "41 min 14 s". Lines like those are left
 * out whole. */
static void find_lines(search *state)
{
    int64_t lines = count_lines(state, USUAL), surplus = count_lines(state, FAST) - lines;
    if (count_lines(state, AGAIN) != lines)
        return;
    text_reader usual = open_text(state, USUAL, NULL), fast = open_text(state, FAST, NULL);
    line_shape a, b;
    bool has_a = text_next_shape(&usual, &a), has_b = text_next_shape(&fast, &b);
    while (has_a || has_b) {
        bool is_odd = !has_a || !has_b || (a.words != b.words && (surplus != 0 || a.tokens != b.tokens));
        bool takes_a = !is_odd || surplus <= 0, takes_b = !is_odd || surplus >= 0;
        if (is_odd && takes_a)
            line_marks_add(&state->found.lines, a.words)->is_left_out = true;
        if (is_odd && takes_b)
            line_marks_add(&state->found.lines, b.words)->is_left_out = true;
        surplus += takes_a - takes_b;
        has_a = takes_a ? text_next_shape(&usual, &a) : has_a;
        has_b = takes_b ? text_next_shape(&fast, &b) : has_b;
    }
    text_close(&usual);
    text_close(&fast);
}

static bool follows_clock(const search *state, const text_token tokens[RUNS])
{
    if (text_are_same(tokens[USUAL], tokens[FAST]))
        return false;
    if (text_is_number(tokens[USUAL]) && text_is_number(tokens[AGAIN]) && text_is_number(tokens[FAST]))
        return outruns_chance(state, text_value(tokens[USUAL]), text_value(tokens[AGAIN]),
                              text_value(tokens[FAST]));
    return text_are_same(tokens[USUAL], tokens[AGAIN]);
}

/* A token's place is counted from the first line of its shape. So one pass finds the shapes, and a second the
 * places. */
static void find_tokens(search *state, line_marks *new_shapes)
{
    text_reader readers[RUNS];
    for (uint32_t i = 0; i < RUNS; i++)
        readers[i] = open_text(state, i, &state->found.lines);
    for (bool has_ended = false; !has_ended;) {
        text_token tokens[RUNS];
        bool is_in_line = true;
        for (uint32_t i = 0; i < RUNS; i++) {
            tokens[i] = text_next(&readers[i]);
            is_in_line &= tokens[i].kind > TEXT_LINE_END;
            has_ended |= tokens[i].kind == TEXT_END;
        }
        for (uint32_t i = 0; i < RUNS && !is_in_line; i++)
            while (tokens[i].kind > TEXT_LINE_END)
                tokens[i] = text_next(&readers[i]);
        if (!is_in_line || !follows_clock(state, tokens))
            continue;
        if (new_shapes)
            line_marks_add(new_shapes, readers[USUAL].shape.words);
        else
            bit_set_add(&line_marks_add(&state->found.lines, readers[USUAL].shape.words)->timers,
                        tokens[USUAL].place);
    }
    for (uint32_t i = 0; i < RUNS; i++)
        text_close(&readers[i]);
}

static void search_text(search *state)
{
    line_marks shapes = {0};
    find_lines(state);
    find_tokens(state, &shapes);
    for (size_t i = 0; i < shapes.count; i++)
        line_marks_add(&state->found.lines, shapes.items[i].shape);
    find_tokens(state, NULL);
    free(shapes.items);
}

static void search_binary(search *state, value_type type)
{
    FILE *files[RUNS];
    uint64_t sizes[RUNS], width = value_type_size(type);
    for (uint32_t i = 0; i < RUNS; i++)
        files[i] = object_open(&state->outputs[i]->values, &sizes[i]);
    /* Read as smaller pieces, a double may by chance keep some of them. */
    uint64_t reach = state->outputs[USUAL]->type == TYPE_UNSTATED ? sizeof(double) / width - 1 : 0;
    for (uint64_t index = 0; sizes[USUAL] == sizes[FAST] && index < sizes[USUAL] / width; index++) {
        uint64_t bits[RUNS] = {0};
        for (uint32_t i = 0; i < RUNS; i++)
            if (fread_unlocked(&bits[i], width, 1, files[i]) != 1)
                bits[i] = 0;
        if (bits[USUAL] == bits[FAST] ||
            !outruns_chance(state, value_read(&bits[USUAL], type), value_read(&bits[AGAIN], type),
                            value_read(&bits[FAST], type)))
            continue;
        for (uint64_t near = index > reach ? index - reach : 0;
             near <= index + reach && near < sizes[USUAL] / width; near++)
            bit_set_add(&state->found.values, near);
    }
    for (uint32_t i = 0; i < RUNS; i++)
        fclose(files[i]);
}

timer_set timers_find(const clock_experiment *experiment, const run_output *like, value_type type,
                      const line_filter *filter)
{
    const run *runs[RUNS] = {experiment->baseline, experiment->again, experiment->fast};
    search state = {.filter = filter};
    for (uint32_t i = 0; i < RUNS; i++)
        if (!runs[i] || !(state.outputs[i] = pairing_find_alike(runs[i], like)))
            return state.found;
    state.is_noisy = runs[USUAL]->saw & RIFFLE_SAW_CUDA;
    if (run_outputs_are_same(state.outputs[USUAL], state.outputs[FAST]))
        return state.found;
    if (type == TYPE_TEXT)
        search_text(&state);
    else
        search_binary(&state, type);
    return state.found;
}

void timers_free(timer_set *timers)
{
    for (size_t i = 0; i < timers->lines.count; i++)
        free(timers->lines.items[i].timers.items);
    free(timers->lines.items);
    free(timers->values.items);
}

bool timers_may_differ(const run *a, const run *b)
{
    return a->readings == 0 || a->readings != b->readings;
}

static const run *find_control(const run_list *runs, uint32_t index)
{
    for (const run *run = runs->items; run < runs->items + runs->count; run++)
        if (run->token.config == RIFFLE_CONFIG_BASELINE && run->index == index && run->outcome == RUN_OK)
            return run;
    return NULL;
}

clock_experiment timers_find_controls(const run_list *runs)
{
    return (clock_experiment){find_control(runs, BASELINE_ITSELF), find_control(runs, BASELINE_AGAIN),
                              find_control(runs, BASELINE_FAST_CLOCK)};
}

#include "sweep/formats/names/json_paths.h"

static bool starts_json(const text_line *line)
{
    uint32_t place = 0;
    while (place < line->count && name_is_mark(line->tokens[place], "["))
        place++;
    if (place == line->count)
        return place > 0;
    return name_is_mark(line->tokens[place], "{") &&
           (place + 1 == line->count || name_is_mark(line->tokens[place + 1], "\"'"));
}

/* The place of the quote that ends the string that starts here, or else the line's end. */
static uint32_t find_closing_quote(const text_line *line, uint32_t opening)
{
    uint32_t place = opening + 1;
    while (place < line->count && line->tokens[place].start[0] != line->tokens[opening].start[0])
        place += 1 + name_is_mark(line->tokens[place], "\\");
    return place < line->count ? place : line->count;
}

static size_t length_outside(const json_state *state)
{
    return state->depth > 0 && state->depth <= DEEPEST_PATH ? state->lengths[state->depth - 1]
                                                            : state->path.length;
}

/* A key that is a number is an index, and no name. */
static void enter_key(json_state *state, const text_token *opening, const text_token *closing)
{
    state->path.length = length_outside(state);
    if (state->depth > DEEPEST_PATH || (closing == opening + 2 && text_is_number(opening[1])))
        return;
    name_append_text(&state->path, state->path.length > 0 ? "." : "");
    name_append(&state->path, text_word(opening->start + 1, closing->start));
}

static name_id name_of_path(name_book *book, const json_state *state)
{
    return state->path.length > 0 ? name_book_add(book, &state->path) : name_book_add_text(book, NAME_OF_LIST);
}

/* Returns the place of its last token. */
static uint32_t read_string(name_id *names, name_book *book, json_state *state, const text_line *line,
                            uint32_t opening)
{
    uint32_t closing = find_closing_quote(line, opening);
    if (closing + 1 < line->count && name_is_mark(line->tokens[closing + 1], ":"))
        enter_key(state, &line->tokens[opening], &line->tokens[closing]);
    else if (closing == opening + 2 && names[opening + 1] != NAME_OF_WORDS)
        names[opening + 1] = name_of_path(book, state);
    return closing;
}

bool json_paths_name(name_id *names, name_book *book, json_state *state, const text_line *line)
{
    if (state->depth == 0 && !starts_json(line))
        return false;
    name_id current = NAME_OF_WORDS;
    for (uint32_t place = 0; place < line->count; place++) {
        text_token token = line->tokens[place];
        if (text_is_number(token)) {
            names[place] = current = current == NAME_OF_WORDS ? name_of_path(book, state) : current;
            continue;
        }
        if (token.start[0] == ',')
            continue;
        current = NAME_OF_WORDS;
        if (name_is_mark(token, "\"'")) {
            place = read_string(names, book, state, line, place);
        } else if (name_is_mark(token, "{[")) {
            if (state->depth++ < DEEPEST_PATH)
                state->lengths[state->depth - 1] = (uint8_t)state->path.length;
        } else if (name_is_mark(token, "}]") && state->depth > 0) {
            state->path.length = length_outside(state);
            state->depth--;
        } else if (place == 0 && !line->is_sequel && text_is_term(token) &&
                   !name_is_among(token, " true false null ")) {
            /* It only looked like JSON, or was cut short. */
            *state = (json_state){0};
            return false;
        }
    }
    return true;
}

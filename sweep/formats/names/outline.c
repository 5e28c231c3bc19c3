#include "sweep/formats/names/outline.h"

/* The place of the colon after a key of one word, or 0. The key may be that of a list's item. */
static uint32_t find_colon(const text_line *line, uint32_t key, const bool *is_measure)
{
    if (key >= line->count || !text_is_letter(line->tokens[key].start[0]))
        return 0;
    for (uint32_t place = key + 1; place < line->count && line->tokens[place].blanks == 0 && !is_measure[place];
         place++)
        if (name_is_mark(line->tokens[place], ":"))
            return place;
    return 0;
}

static bool has_only_values(const text_line *line, uint32_t first, const bool *is_measure)
{
    bool has_value = false;
    for (uint32_t place = first; place < line->count; place++) {
        if (!is_measure[place] && !name_is_mark(line->tokens[place], "[],"))
            return false;
        has_value |= is_measure[place];
    }
    return has_value;
}

name_id outline_read(outline_state *state, name_book *book, const text_line *line, const bool *is_measure)
{
    if (line->count == 0 || line->is_sequel)
        return NAME_OF_WORDS;
    uint32_t key = name_is_mark(line->tokens[0], "-"), indent = line->tokens[0].blanks + key;
    while (state->depth > 0 && state->keys[state->depth - 1].indent >= indent)
        state->path.length = state->keys[--state->depth].start;
    if (state->depth == 0 && !name_is_mark(line->tokens[line->count - 1], ":"))
        return NAME_OF_WORDS;
    uint32_t colon = find_colon(line, key, is_measure);
    if (colon == 0)
        return NAME_OF_WORDS;
    name_draft name = state->path;
    name_append(&name, text_word(line->tokens[key].start, line->tokens[colon].start));
    if (colon + 1 < line->count)
        return state->depth > 0 && has_only_values(line, colon + 1, is_measure) ? name_book_add(book, &name)
                                                                                : NAME_OF_WORDS;
    if (state->depth < DEEPEST_OUTLINE) {
        state->keys[state->depth].indent = indent;
        state->keys[state->depth++].start = state->path.length;
        state->path = name;
        name_append_text(&state->path, ".");
    }
    return NAME_OF_WORDS;
}

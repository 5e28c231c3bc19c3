#include "sweep/formats/names/labels.h"

#include "scheduler/philox.h"
#include "sweep/formats/numbers.h"

enum { MOST_WORDS_AFTER = 3, FEWEST_DIGITS_OF_ID = 4 };

/* Tokens from `first` up to `end`. */
typedef struct {
    uint32_t first, end;
} token_range;

typedef struct {
    token_range tokens;
    bool has_sign; /* an = or a : follows it */
} label;

static bool is_unit(text_token word)
{
    return name_is_among(
        word, " s sec secs seconds ms us ns ps fs min minutes h hours m cm mm km nm bohr angstrom kg g k "
              "ev mev kev gev eh ha hartree ry au j kj kcal w pa gpa bar atm hz kb mb gb kib mib gib ");
}

/* A process id, a time of day or a checksum, which the next sweep will not have. */
static bool is_passing(text_token word)
{
    if (word.kind == TEXT_WORD && word.length > 1 && memchr(word.start, ':', word.length))
        return true;
    for (digit_run run = {0}; number_next_digits(&run, word);)
        if (run.digits.length >= FEWEST_DIGITS_OF_ID)
            return true;
    return text_is_checksum(word) && text_has_digit(word);
}

/* The place of the bracket that the one at `closing` closes, or `closing` itself. */
static uint32_t find_opening(const text_line *line, uint32_t first, uint32_t closing)
{
    for (uint32_t place = closing, depth = 0; place-- > first;) {
        if (name_is_mark(line->tokens[place], "([") && depth-- == 0)
            return place;
        depth += name_is_mark(line->tokens[place], ")]");
    }
    return closing;
}

static bool ends_label(const text_line *line, uint32_t place, bool follows_value)
{
    text_token token = line->tokens[place], next = line->tokens[place + 1];
    return name_is_mark(token, "|([{<;") || (name_is_mark(token, ",") && (follows_value || next.blanks > 0)) ||
           (follows_value && (next.blanks > 1 || (name_is_mark(token, "/") && next.blanks > 0))) ||
           is_passing(token);
}

static bool is_idle_start(text_token token)
{
    return !text_is_term(token) || text_is_number(token) || name_is_among(token, " info debug warning ");
}

/* Among the tokens between a value and the one before it. */
static label find_label_before(const text_line *line, token_range between)
{
    bool follows_value = between.first > 0;
    label found = {{between.end, between.end}, false};
    for (; found.tokens.end > between.first; found.tokens.end--) {
        text_token last = line->tokens[found.tokens.end - 1];
        if (text_is_term(last) ||
            (name_is_mark(last, ")]") &&
             find_opening(line, between.first, found.tokens.end - 1) + 1 < found.tokens.end))
            break;
        if (follows_value && !found.has_sign && name_is_mark(last, ",;"))
            return (label){0};
        found.has_sign |= name_is_mark(last, "=:");
    }
    uint32_t first = found.tokens.end;
    while (first > between.first) {
        uint32_t place = name_is_mark(line->tokens[first - 1], ")]")
                             ? find_opening(line, between.first, first - 1)
                             : first - 1;
        bool is_cut = first == found.tokens.end ? is_passing(line->tokens[place])
                                                : place + 1 == first && ends_label(line, place, follows_value);
        if (is_cut || (first < found.tokens.end &&
                       line->tokens[found.tokens.end - 1].start - line->tokens[place].start > LONGEST_NAME))
            break;
        first = place;
    }
    /* The value before may have a unit, such as kJ/mol. */
    if (follows_value && first == between.first && first < found.tokens.end && is_unit(line->tokens[first])) {
        uint32_t after = first + 1;
        while (after < found.tokens.end && line->tokens[after].blanks == 0)
            after++;
        first = after < found.tokens.end || !found.has_sign ? after : first;
    }
    while (first < found.tokens.end && is_idle_start(line->tokens[first]))
        first++;
    found.tokens.first = first;
    return found;
}

/* The words that follow a value, up to the next mark or filler. */
static token_range find_words_after(const text_line *line, uint32_t value, const bool *is_measure)
{
    token_range found = {value + 1, value + 1};
    for (uint32_t place = value + 1, words = 0; place < line->count && !is_measure[place]; place++) {
        text_token token = line->tokens[place];
        if (name_is_mark(token, "=:"))
            return (token_range){value + 1, value + 1 + (words > 1 && is_unit(line->tokens[value + 1]))};
        words += token.blanks > 0;
        bool joins = token.blanks == 0 && name_is_mark(token, "-/");
        if (words > MOST_WORDS_AFTER || !(text_is_term(token) || joins) || name_is_filler(token) ||
            is_passing(token))
            break;
        found.end = joins ? found.end : place + 1;
    }
    return found;
}

/* The end of an index such as [3] or (3,4) that starts here, or else `place`. */
static uint32_t skip_index(const text_line *line, uint32_t place, uint32_t end)
{
    uint32_t next = place + 1;
    while (next < end && (text_is_number(line->tokens[next]) || name_is_mark(line->tokens[next], ",")))
        next++;
    bool is_index =
        name_is_mark(line->tokens[place], "([") && next < end && name_is_mark(line->tokens[next], ")]");
    return is_index && next > place + 1 ? next + 1 : place;
}

static void spell(name_draft *name, const text_line *line, token_range range)
{
    for (uint32_t place = range.first; place < range.end;) {
        uint32_t after = skip_index(line, place, range.end);
        if (after == place) {
            name_append_text(name, place > range.first && line->tokens[place].blanks > 0 ? " " : "");
            name_append(name, line->tokens[after++]);
        }
        place = after;
    }
}

static token_range drop_fillers(const text_line *line, token_range range)
{
    while (range.first < range.end &&
           (name_is_filler(line->tokens[range.end - 1]) || !text_is_term(line->tokens[range.end - 1])))
        range.end--;
    return range;
}

static bool has_term(const text_line *line, token_range range)
{
    while (range.first < range.end && !text_is_term(line->tokens[range.first]))
        range.first++;
    return range.first < range.end;
}

/* The label of one value. Empty where it has none of its own. */
static token_range choose_label(const text_line *line, token_range between, token_range after)
{
    label before = find_label_before(line, between);
    bool is_empty = before.tokens.first == before.tokens.end;
    if (!is_empty && (before.has_sign || !name_is_filler(line->tokens[before.tokens.end - 1])))
        return before.tokens;
    /* In a sentence, what is counted comes after its number. */
    bool goes_on = between.first > 0 && !has_term(line, between);
    if (after.first < after.end && !is_unit(line->tokens[after.first]) && !goes_on)
        return after;
    return drop_fillers(line, before.tokens);
}

void labels_name(name_id *names, name_book *book, const text_line *line, const bool *is_measure)
{
    token_range between = {0}, last_label = {0};
    name_id last = NAME_OF_OTHERS;
    for (; between.end < line->count; between.end++) {
        if (!is_measure[between.end])
            continue;
        token_range after = find_words_after(line, between.end, is_measure),
                    own = choose_label(line, between, after);
        name_draft name = {0};
        if (own.first < own.end) {
            spell(&name, line, last_label = own);
        } else if (has_term(line, between) && last_label.first < last_label.end && after.first < after.end) {
            /* The same thing in another unit, as in "gap 0.46 Eh 12.5 eV". */
            spell(&name, line, last_label);
            name_append_text(&name, " (");
            spell(&name, line, after);
            name_append_text(&name, ")");
        }
        if (name.length > 0 || has_term(line, between))
            last = name_book_add(book, &name);
        names[between.end] = last;
        between.first = between.end + 1;
    }
}

uint64_t labels_hash(const text_line *line, const bool *is_measure)
{
    uint64_t hash = 1;
    for (uint32_t place = 0; place < line->count; place++) {
        text_token token = line->tokens[place];
        hash = hash * 1000003 + (token.blanks < 2 ? token.blanks : 2) + 3 * (uint64_t)is_measure[place];
        for (size_t i = 0; !is_measure[place] && i < token.length; i++)
            hash = hash * 1000003 + (uint8_t)token.start[i];
    }
    return riffle_mix(hash, line->count);
}

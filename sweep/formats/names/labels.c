#include "sweep/formats/names/labels.h"

#include "scheduler/philox.h"

#include <inttypes.h>

enum { MOST_WORDS_AFTER = 3, MOST_NUMBERED_VALUES = 12 };

/* Tokens from `first` up to `end`. */
typedef struct {
    uint32_t first, end;
} token_range;

typedef struct {
    token_range tokens;
    bool has_sign; /* an = or a : follows it */
} label;

static bool is_empty(token_range range)
{
    return range.first >= range.end;
}

static bool is_unit(text_token word)
{
    return name_is_among(
        word, " s sec secs seconds ms us ns ps fs min minutes h hours m cm mm km nm bohr angstrom kg g k "
              "ev mev kev gev eh ha hartree ry au j kj kcal w pa gpa bar atm hz kb mb gb kib mib gib ");
}

/* Stars are a term, since they may stand for a number, but no part of a name. */
static bool is_word(text_token token)
{
    return text_is_term(token) && token.start[0] != '*';
}

/* An id, a time of day or a checksum. */
static bool is_passing(text_token word)
{
    if (word.kind == TEXT_WORD && word.length > 1 && memchr(word.start, ':', word.length))
        return true;
    return name_has_id(word) || (text_has_digit(word) && text_is_checksum(word));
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
    if (follows_value && name_is_mark(token, "-") && token.blanks > 0 && next.blanks > 0)
        return true;
    if (name_is_mark(token, "|/"))
        return next.blanks > 0 && (follows_value || token.start[0] == '|');
    return name_is_mark(token, follows_value ? "([{<;," : "([{<;") || (follows_value && next.blanks > 1) ||
           is_passing(token);
}

/* The starts of "2-norm", "|u|_max" and "(kbar) P" are not. */
static bool is_idle_start(const text_line *line, token_range range)
{
    text_token token = line->tokens[range.first];
    const char *after = token.start + token.length, *end = line->tokens[range.end - 1].start;
    if (text_is_number(token))
        return (*after != '-' && *after != '/') || !text_is_letter(after[1]);
    if (name_is_mark(token, "|") && after < end)
        return !memchr(after, '|', (size_t)(end - after));
    if (name_is_mark(token, "([") && after < end && text_is_letter(*after))
        return !memchr(after, token.start[0] == '(' ? ')' : ']', (size_t)(end - after));
    return !is_word(token) || name_is_among(token, " info debug warning ");
}

/* The element's name, for a value of XML; or else an empty range. */
static token_range find_tag(const text_line *line, token_range between)
{
    bool follows_tag = between.first < between.end && name_is_mark(line->tokens[between.end - 1], ">");
    for (uint32_t place = between.end; follows_tag && place-- > between.first;)
        if (name_is_mark(line->tokens[place], "<") && text_is_letter(line->tokens[place].start[1]))
            return (token_range){place + 1, place + 2};
    return (token_range){0};
}

/* Where the label ends, before any marks that lead to its value. The range is empty. */
static label find_end_of_label(const text_line *line, token_range between)
{
    bool has_sign = false;
    uint32_t end = between.end;
    for (; end > between.first; end--) {
        text_token last = line->tokens[end - 1];
        if (is_word(last) || (name_is_mark(last, ")]") && find_opening(line, between.first, end - 1) + 1 < end))
            break;
        if (between.first > 0 && !has_sign && name_is_mark(last, ",;"))
            return (label){{between.first, between.first}, false};
        has_sign |= name_is_mark(last, "=:");
    }
    return (label){{end, end}, has_sign};
}

static uint32_t find_start_of_label(const text_line *line, token_range between, uint32_t end)
{
    uint32_t first = end;
    while (first > between.first) {
        bool closes = name_is_mark(line->tokens[first - 1], ")]");
        uint32_t place = closes ? find_opening(line, between.first, first - 1) : first - 1;
        if (first == end ? is_passing(line->tokens[place])
                         : line->tokens[end - 1].start - line->tokens[place].start > LONGEST_NAME ||
                               (place + 1 == first && (closes || ends_label(line, place, between.first > 0))))
            break;
        first = place;
    }
    return first;
}

/* Among the tokens between a value and the one before it, which may have a unit there, such as kJ/mol. A lone
 * word such as "min" is taken for that only if this value has a unit too. */
static label find_label_before(const text_line *line, token_range between, bool has_unit)
{
    if (!is_empty(find_tag(line, between)))
        return (label){find_tag(line, between), true};
    label found = find_end_of_label(line, between);
    uint32_t end = found.tokens.end, first = find_start_of_label(line, between, end);
    if (first > 0 && first == between.first && first < end && is_unit(line->tokens[first])) {
        uint32_t after = first + 1;
        while (after < end && line->tokens[after].blanks == 0)
            after++;
        first = after < end || (has_unit && !found.has_sign) ? after : first;
    }
    while (first < end && is_idle_start(line, (token_range){first, end}))
        first++;
    bool is_cut_open = first < end && name_is_mark(line->tokens[end - 1], ")]") &&
                       find_opening(line, first, end - 1) + 1 == end;
    found.tokens = (token_range){first, end - is_cut_open};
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
        if (words > MOST_WORDS_AFTER || !(is_word(token) || joins) || name_is_filler(token) ||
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

/* One value, and the words around it. */
typedef struct {
    token_range between; /* from the value before */
    label before;
    token_range after;
    bool has_unit;
} setting;

static bool ends_in_filler(const text_line *line, label of)
{
    return !is_empty(of.tokens) && !of.has_sign && name_is_filler(line->tokens[of.tokens.end - 1]);
}

/* Empty where it has no label of its own. */
static token_range choose_label(const text_line *line, const setting *own)
{
    if (!is_empty(own->before.tokens) && !ends_in_filler(line, own->before))
        return own->before.tokens;
    /* In a sentence, what is counted comes after its number. */
    bool goes_on = own->between.first > 0 && !has_term(line, own->between);
    return !is_empty(own->after) && !own->has_unit && !goes_on ? own->after
                                                               : drop_fillers(line, own->before.tokens);
}

/* Where the last value stands within this one's label, as in "sum of 100 terms = 7.5" or "energy at step
 * 10: 1.5", finds the words for each. */
static bool share_label(token_range *of_last, token_range *of_own, const text_line *line, const setting *last,
                        const setting *own)
{
    token_range outer = last->before.tokens, inner = own->before.tokens;
    bool is_stated =
        own->before.has_sign || (!is_empty(inner) && name_is_among(line->tokens[inner.end - 1], " is was "));
    if (is_empty(outer) || !is_stated)
        return false;
    if (has_term(line, own->between)) {
        *of_last = drop_fillers(line, inner);
        *of_own = drop_fillers(line, outer);
        return inner.first == own->between.first && ends_in_filler(line, last->before) && !is_empty(*of_own);
    }
    *of_last = (token_range){outer.end, outer.end};
    while (of_last->first > outer.first && !name_is_filler(line->tokens[of_last->first - 1]))
        of_last->first--;
    *of_own = drop_fillers(line, (token_range){outer.first, of_last->first});
    return !is_empty(*of_own);
}

/* The start of a line's first label may be the subject of all its values, as in "Test set: loss 0.5, error 0.1"
 * or "Solving for p, initial residual = 0.5, final residual = 0.1". */
static token_range find_subject(const text_line *line, token_range label)
{
    for (uint32_t end = label.end, depth = 0; end > label.first + 1; end--) {
        text_token last = line->tokens[end - 1];
        depth += name_is_mark(last, ")]") - name_is_mark(last, "([");
        bool ends_subject =
            name_is_mark(last, ":") || (name_is_mark(last, ",") && line->tokens[end].blanks > 0);
        if (depth == 0 && end < label.end && ends_subject)
            return (token_range){label.first, end};
    }
    return (token_range){0};
}

typedef struct {
    name_book *book;
    const text_line *line;
    token_range subject;
} line_naming;

static name_id add_name(const line_naming *naming, token_range words, const char *ending, token_range more)
{
    name_draft name = {0};
    if (!is_empty(naming->subject) && !is_empty(words) && words.first >= naming->subject.end) {
        spell(&name, naming->line, naming->subject);
        name_append_text(&name, " ");
    }
    spell(&name, naming->line, words);
    name_append_text(&name, ending);
    spell(&name, naming->line, more);
    name_append_text(&name, is_empty(more) ? "" : ")");
    return name_book_add(naming->book, &name);
}

/* Of the values from here on that only blanks part. */
static uint32_t count_neighbours(const text_line *line, uint32_t place, const bool *is_measure)
{
    uint32_t end = place;
    while (end < line->count && is_measure[end])
        end++;
    return end - place;
}

/* As in "rank 0: 1.5", and in "iteration 3: -75.5 0.01", whose values have nothing in common. */
static name_id name_after_index(const line_naming *naming, token_range index, uint32_t ordinal, uint32_t count)
{
    char ending[sizeof " value 4294967295"] = " value";
    if (count > 1 && count <= MOST_NUMBERED_VALUES)
        snprintf(ending, sizeof ending, " value %" PRIu32, ordinal);
    return add_name(naming, index, ending, (token_range){0});
}

/* In "12 KSP residual norm 0.5" the words are those of the second value, unlike in "12 sweeps 40 cells". */
static bool has_taken_label(const setting *last, const setting *own)
{
    return is_empty(last->before.tokens) && !is_empty(last->after) && is_empty(own->after) &&
           last->after.first == own->before.tokens.first && last->after.end == own->before.tokens.end;
}

void labels_name(name_id *names, name_book *book, const text_line *line, const bool *is_measure)
{
    const token_range none = {0};
    line_naming naming = {book, line, none};
    setting own = {0}, last = {0};
    token_range latest = none;       /* the last label so far */
    uint32_t listed = 0, length = 0; /* where the values after an index start, and how many they are */
    name_id name = NAME_OF_OTHERS;
    for (uint32_t place = 0; place < line->count; place++) {
        if (!is_measure[place])
            continue;
        own.between.end = place;
        own.after = find_words_after(line, place, is_measure);
        own.has_unit = !is_empty(own.after) && is_unit(line->tokens[own.after.first]);
        own.before = find_label_before(line, own.between, own.has_unit);
        token_range words, of_last;
        if (share_label(&of_last, &words, line, &last, &own))
            names[last.between.end] = add_name(&naming, of_last, "", none);
        else
            words = choose_label(line, &own);
        if (has_taken_label(&last, &own))
            names[last.between.end] = NAME_OF_OTHERS;
        if (is_empty(latest))
            naming.subject = find_subject(line, words);
        if (is_empty(words) && !is_empty(latest) && own.before.has_sign)
            length = count_neighbours(line, listed = place, is_measure);
        if (!is_empty(words))
            name = add_name(&naming, latest = words, "", none);
        else if (!is_empty(latest) && has_term(line, own.between) && !is_empty(own.after))
            name = add_name(&naming, latest, " (", own.after); /* as in "gap 0.46 Eh 12.5 eV" */
        else if (place < listed + length)
            name = name_after_index(&naming, latest, place - listed + 1, length);
        names[place] = name;
        last = own;
        own.between.first = place + 1;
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

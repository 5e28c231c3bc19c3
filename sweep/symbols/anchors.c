#include "sweep/symbols/anchors.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An anchor takes more than the usual lines only to tell it from another place. */
enum { USUAL_LINES = 4, MOST_LINES = 16, SLACK_LINES = 2, LONGEST_LINE = 200, LINES_TO_DIRECTIVE = 3 };

/* A line that holds code, without its comment and with single spaces. */
typedef struct {
    char *text;
    uint32_t number;
    const char *within; /* the text of the line that heads its function, or NULL */
    bool ends_function;
} code_line;

typedef LIST(code_line) code_lines;

static bool is_comment(const char *text, bool is_python)
{
    if (is_python)
        return *text == '#';
    return starts_with(text, "//") || starts_with(text, "/*") || starts_with(text, "*/") ||
           starts_with(text, "* ") || strcmp(text, "*") == 0 || starts_with(text, "! ") ||
           starts_with(text, "!!");
}

/* Empty for a line with no code. */
static char *tidy_line(char *line, bool is_python)
{
    size_t length = 0;
    for (const char *at = line; *at; at++)
        if (!isspace((uint8_t)*at) || (length > 0 && line[length - 1] != ' '))
            line[length++] = isspace((uint8_t)*at) ? ' ' : *at;
    line[length] = '\0';
    for (size_t i = 0; i < length; i++)
        if ((i == 0 || (line[i - 1] == ' ' && line[i] != '*')) && is_comment(line + i, is_python))
            length = i;
    length -= length > 0 && line[length - 1] == ' ';
    return printable(line, length < LONGEST_LINE ? length : LONGEST_LINE);
}

/* As diff finds the function of a hunk, and for the languages that indent theirs. Between two functions, a name
 * may be indented below its return type. */
static bool is_heading(const char *text, bool is_in_body, bool is_python)
{
    if (is_python)
        return starts_with(text, "def ") || starts_with(text, "async def ");
    if (strncasecmp(text, "subroutine ", strlen("subroutine ")) == 0 ||
        strncasecmp(text, "function ", strlen("function ")) == 0)
        return true;
    size_t word = strcspn(text, " (");
    SCOPED char *first = format_text("%.*s", (int32_t)word, text);
    return !is_in_body && (isalpha((uint8_t)*text) || *text == '_') && strchr(text, '(') &&
           text[strlen(text) - 1] != ';' && !word_is_in(first, "for if while switch do else");
}

static code_lines read_code(const char *path)
{
    code_lines lines = {0};
    SCOPED char *text = path ? read_file(path, &(size_t){0}) : NULL;
    bool is_python = text && text_matches(NULL, path, "\\.pyx?$");
    const char *within = NULL;
    bool is_between = false;
    uint32_t number = 0;
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        bool is_indented = isspace((uint8_t)*line);
        code_line made = {tidy_line(line, is_python), .number = ++number};
        if (!*made.text) {
            free(made.text);
            continue;
        }
        made.ends_function = !is_indented && *made.text == '}';
        bool heads = is_heading(made.text, is_indented && !is_between, is_python);
        is_between = made.ends_function || (is_between && !heads);
        within = heads ? made.text : within;
        made.within = within;
        LIST_ADD(lines, made);
    }
    return lines;
}

static void free_code(code_lines *lines)
{
    FOR_EACH(line, *lines)
        free(line->text);
    free(lines->items);
}

/* Whatever a formatter has done to the spaces. */
static bool is_same_code(const char *a, const char *b)
{
    for (; a && b; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
    return a == b;
}

static bool starts_region(const code_line *line)
{
    return strcasestr(line->text, "omp") &&
           (strcasestr(line->text, "parallel") || strcasestr(line->text, "teams")) &&
           !strcasestr(line->text, "end parallel");
}

/* NULL where that line holds no code. */
static const code_line *find_line(const code_lines *lines, uint32_t number, bool is_region)
{
    const code_line *given = LIST_FIND(each, *lines, each->number == number), *line = given;
    for (uint32_t steps = 0; is_region && line && steps <= LINES_TO_DIRECTIVE; line--) {
        if (starts_region(line))
            return line;
        if (line == lines->items)
            break;
        steps += !strchr("\\&", line[-1].text[strlen(line[-1].text) - 1]);
    }
    return given;
}

/* Whether `next` still belongs to the code that starts at `first`. */
static bool follows(const code_lines *lines, const code_line *first, const code_line *next)
{
    return next < lines->items + lines->count && !next->ends_function && next->within == first->within &&
           !is_same_code(next->text, first->text);
}

typedef struct {
    size_t present, in_place;
} likeness;

/* Of the anchor's lines after the first. */
static likeness compare_code(const string_list *code, const code_lines *lines, const code_line *first)
{
    likeness found = {0};
    for (size_t i = 1; i < code->count; i++) {
        bool is_present = false;
        for (size_t j = 1; j < code->count + SLACK_LINES && follows(lines, first, first + j); j++) {
            bool is_same = is_same_code(code->items[i], first[j].text);
            is_present |= is_same;
            found.in_place += is_same && i == j;
        }
        found.present += is_present;
    }
    return found;
}

static bool is_twin(const code_line *a, const code_line *b)
{
    return is_same_code(a->text, b->text) && is_same_code(a->within, b->within);
}

static uint32_t count_twins(const code_lines *lines, const code_line *of, const code_line *end)
{
    uint32_t count = 0;
    for (const code_line *each = lines->items; each < end; each++)
        count += is_twin(each, of);
    return count;
}

/* The line most like the anchor. Its code may have been edited if it is in the same function, unless a line
 * like it has left that function: that one may have been the anchor's. */
static const code_line *resolve(const code_anchor *anchor, const code_lines *lines)
{
    const code_line *best = NULL;
    size_t best_score = 0;
    FOR_EACH(each, *lines) {
        if (!is_same_code(each->text, anchor->code.items[0]))
            continue;
        likeness like = compare_code(&anchor->code, lines, each);
        bool is_whole = like.in_place + 1 == anchor->code.count,
             is_at_home = is_same_code(each->within, anchor->within);
        if (is_at_home
                ? !is_whole && count_twins(lines, each, lines->items + lines->count) < anchor->occurrences
                : !is_whole || (anchor->within && anchor->code.count == 1))
            continue;
        size_t score = (is_at_home * (2 * anchor->code.count) + like.present + like.in_place) * 2 +
                       (count_twins(lines, each, each + 1) == anchor->occurrence);
        if (!best || score > best_score) {
            best = each;
            best_score = score;
        }
    }
    return best;
}

/* Of the path of the repository that holds the file, with its slash. 0 for none. */
static size_t length_of_repository(const char *path)
{
    for (size_t length = strlen(path); length > 1; length--) {
        SCOPED char *mark = path[length - 1] == '/' ? format_text("%.*s.git", (int32_t)length, path) : NULL;
        if (mark && access(mark, F_OK) == 0)
            return length;
    }
    return 0;
}

/* Relative to its repository, or else to the last folder that it shares with the working directory. */
static char *portable_path(const char *file)
{
    SCOPED char *real = file ? realpath(file, NULL) : NULL, *here = getcwd(NULL, 0);
    if (!real || !here)
        return copy_text(file);
    size_t skipped = length_of_repository(real);
    SCOPED char *folder = format_text("%s/", here);
    for (size_t i = 0, is_shared = skipped == 0; is_shared && real[i] && real[i] == folder[i]; i++)
        skipped = i > 0 && real[i] == '/' ? i + 1 : skipped;
    return printable(real + skipped, strlen(real + skipped));
}

/* Outside a repository, nothing says which folders belong to the project. */
static bool is_same_file(const char *portable, const char *file)
{
    if (strcmp(basename(portable), basename(file)) != 0)
        return false;
    SCOPED char *real = realpath(file, NULL);
    if (!real || length_of_repository(real) == 0)
        return true;
    SCOPED char *shown = printable(real, strlen(real));
    size_t length = strlen(shown), wanted = strlen(portable);
    return length >= wanted && strcmp(shown + length - wanted, portable) == 0 &&
           (length == wanted || shown[length - wanted - 1] == '/');
}

static bool is_ambiguous(const string_list *code, const code_lines *lines, const code_line *own)
{
    return LIST_FIND(each, *lines,
                     each != own && is_twin(each, own) &&
                         compare_code(code, lines, each).in_place + 1 == code->count);
}

code_anchor anchor_make(const source_place *place, bool is_region)
{
    code_anchor made = {.place = {portable_path(place->file), place->line, copy_text(place->function)}};
    code_lines lines = read_code(place->file);
    const code_line *own = find_line(&lines, place->line, is_region);
    for (const code_line *next = own; own && (next == own || follows(&lines, own, next)); next++) {
        if (made.code.count == MOST_LINES ||
            (made.code.count >= USUAL_LINES && !is_ambiguous(&made.code, &lines, own)))
            break;
        string_list_add_copy(&made.code, next->text);
    }
    if (own) {
        made.place.line = own->number;
        made.within = copy_text(own->within);
        made.occurrence = count_twins(&lines, own, own + 1);
        made.occurrences = count_twins(&lines, own, lines.items + lines.count);
    }
    free_code(&lines);
    return made;
}

bool anchor_matches(const code_anchor *anchor, const source_place *place, bool is_region)
{
    const source_place *wanted = &anchor->place;
    bool have_files = wanted->file && place->file;
    if (have_files && !is_same_file(wanted->file, place->file))
        return false;
    code_lines lines = read_code(have_files ? place->file : NULL);
    const code_line *own = find_line(&lines, place->line, is_region);
    bool matches = wanted->function && is_same_text(wanted->function, place->function);
    if (own && anchor->code.count > 0)
        matches = resolve(anchor, &lines) == own;
    else if (have_files && wanted->line && (own || !wanted->function))
        matches = wanted->line == place->line || (own && wanted->line == own->number);
    free_code(&lines);
    return matches;
}

bool anchors_match_site(const accepted_entry *entry, const named_site *site)
{
    if (entry->is_race || !is_same_text(site_kind_name(entry->kind), site_kind_name(site->kind)))
        return false;
    /* A kernel's line may be that of its definition or of its launch. */
    if (site->kind == RIFFLE_SITE_KERNEL || site->kind == RIFFLE_SITE_STREAM)
        if (is_same_text(entry->at.place.function, site->place.function))
            return true;
    return anchor_matches(&entry->at, &site->place, site->kind == RIFFLE_SITE_REGION) &&
           (!code_anchor_is_given(&entry->other) || anchor_matches(&entry->other, &site->caller, false));
}

bool anchors_match_access(const accepted_entry *entry, const race_access *access)
{
    return entry->is_race &&
           (anchor_matches(&entry->at, &access->place, false) ||
            (code_anchor_is_given(&entry->other) && anchor_matches(&entry->other, &access->place, false)));
}

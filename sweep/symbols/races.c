/* Tells the races of gcc's own making from those in the user's source. gcc adds two kinds of store that race:
 *
 * - After a loop with no iterations, every thread takes itself for the last, and copies out the lastprivate and
 *   linear variables. In C that store has the directive's line, and in Fortran that of the loop's last
 * statement.
 * - The array sections of an in_reduction clause go through temporaries that the threads share. */
#include "sweep/symbols/races.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS "[[:space:]]*"
#define FORTRAN_DIRECTIVE "^" BLANKS "[!c*]\\$omp"
#define DIRECTIVE "(^" BLANKS "#" BLANKS "pragma +omp|" FORTRAN_DIRECTIVE ")"
#define SHARED_LOOP DIRECTIVE BLANKS "((target|teams|parallel)" BLANKS ")*(for|do|loop|distribute)\\b"

/* With its continuation lines, and in lower case. */
typedef struct {
    char *text;
    uint32_t last_line;
} statement;

typedef LIST(statement) statement_list;

/* In Fortran's fixed form, a directive's sixth column marks a continuation. */
static bool continues(const char *before, const char *line)
{
    size_t end = strlen(before);
    bool is_marked = *line && strncmp(line + 1, "$omp", strlen("$omp")) == 0 && !strchr(" \t0", line[5]);
    return is_marked || (end > 0 && strchr("\\&", before[end - 1]));
}

/* Up to the end of the one that has `wanted`. */
static statement_list read_statements(FILE *source, uint32_t wanted)
{
    statement_list read = {0};
    SCOPED char *line = NULL;
    size_t room = 0;
    for (uint32_t number = 1; getline(&line, &room, source) >= 0; number++) {
        for (size_t end = strlen(line); end > 0 && isspace((uint8_t)line[end - 1]);)
            line[--end] = '\0';
        for (char *each = line; *each; each++)
            *each = (char)tolower((uint8_t)*each);
        statement *last = read.count > 0 ? &read.items[read.count - 1] : NULL;
        if (last && continues(last->text, line)) {
            append_text(&last->text, " %s", line);
            last->last_line = number;
        } else if (number > wanted) {
            break;
        } else {
            LIST_ADD(read, (statement){copy_text(line), number});
        }
    }
    return read;
}

/* With nowait, two passes of one loop can really race, if their last iterations may go to different threads. */
static bool is_shared_loop(const char *directive)
{
    return text_matches(NULL, directive, SHARED_LOOP) &&
           !(strstr(directive, "nowait") && strstr(directive, "schedule"));
}

/* Whether two iterations of that Fortran loop could make one statement store to one place. */
static bool may_race_with_itself(const char *text, const statement *directive)
{
    char target[MATCH_SIZE], index[MATCH_SIZE];
    if (text_matches(NULL, text, "^[ \t0-9]*(end|continue|call)[^=]*$"))
        return false;
    if (!text_matches(target, text, "^" BLANKS "([a-z][a-z0-9_]*)[^=]*=") ||
        !text_matches(index, directive[1].text, "do[ \t0-9]+([a-z][a-z0-9_]*)" BLANKS "="))
        return true;
    return !text_matches(NULL, directive->text, "(private|linear|reduction)" BLANKS "\\([^)]*\\b%s\\b",
                         target) &&
           !text_matches(NULL, text, "^" BLANKS "%s" BLANKS "\\(([^()=]*,)?" BLANKS "%s" BLANKS "[,)]", target,
                         index);
}

static bool ends_fortran_loop_that_copies_out(const statement_list *read)
{
    const statement *last = &read->items[read->count - 1], *directive = last;
    while (
        directive > read->items &&
        !(strstr(directive->text, "$omp") &&
          text_matches(NULL, directive->text, FORTRAN_DIRECTIVE BLANKS "(end)?" BLANKS "(parallel|do|loop)")))
        directive--;
    return directive < last &&
           text_matches(NULL, directive->text, FORTRAN_DIRECTIVE ".*(simd|lastprivate|linear)") &&
           is_shared_loop(directive->text) && !may_race_with_itself(last->text, directive);
}

static bool are_in_task_reduction(const char *first, const char *second)
{
    return text_matches(NULL, first, DIRECTIVE ".*reduction") &&
           text_matches(NULL, second, DIRECTIVE " +task\\b.*in_reduction");
}

bool added_stores_explain(FILE *source, const uint32_t lines[2], bool is_one_store)
{
    uint32_t earlier = lines[lines[0] > lines[1]], later = lines[lines[0] < lines[1]];
    statement_list read = read_statements(source, later);
    bool explains = false;
    if (earlier > 0 && read.count > 0 && read.items[read.count - 1].last_line >= later) {
        const statement *first = read.items, *last = &read.items[read.count - 1];
        while (first->last_line < earlier)
            first++;
        explains = are_in_task_reduction(first->text, last->text) ||
                   (is_one_store && (is_shared_loop(last->text) || ends_fortran_loop_that_copies_out(&read)));
    }
    FOR_EACH(each, read)
        free(each->text);
    free(read.items);
    return explains;
}

static bool is_compilers_own(const riffle_race *recorded, const race *named)
{
    const source_place *first = &named->accesses[0].place, *second = &named->accesses[1].place;
    FILE *source = first->file && is_same_text(first->file, second->file) ? fopen(first->file, "re") : NULL;
    if (!source)
        return false;
    const riffle_access *accesses = recorded->accesses;
    bool is_one_store = accesses[0].writes && accesses[1].writes &&
                        accesses[0].place.address == accesses[1].place.address &&
                        recorded->site == recorded->outermost_site;
    bool is_own = added_stores_explain(source, (uint32_t[]){first->line, second->line}, is_one_store);
    fclose(source);
    return is_own;
}

void races_add(race_list *all, symbol_cache *cache, const riffle_race *recorded)
{
    race named = {.sites = {recorded->site, recorded->outermost_site}};
    for (size_t i = 0; i < COUNT_OF(named.accesses); i++) {
        const riffle_access *access = &recorded->accesses[i];
        named.accesses[i] = (race_access){symbols_find(cache, &access->place, 0), access->size,
                                          access->writes != 0, access->is_atomic != 0};
        if (access->line && named.accesses[i].place.file)
            named.accesses[i].place.line = access->line;
    }
    if (race_list_covers(all, &named) || is_compilers_own(recorded, &named))
        race_free(&named);
    else
        LIST_ADD(*all, named);
}

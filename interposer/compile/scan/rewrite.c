#include "interposer/compile/scan/stages.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Another order gives each thread other iterations. That is safe only in a region of the loop's own, where no
 * thread keeps data by iteration. */
static bool may_move_between_threads(const model *of, const scope *loop)
{
    const pragma *directive = loop->directive;
    if (directive->words.count < 3 || strcmp(directive->words.items[1], "parallel") != 0 ||
        strcmp(directive->words.items[2], "for") != 0 || pragma_has(directive, "collapse ordered linear"))
        return false;
    FOR_EACH(other, directive->at.file->pragmas)
        if ((other->next_offset == loop->node->begin.offset) != (other == directive))
            return false;
    FOR_EACH(each, of->accesses) {
        const variable *named = each->at.target->variable;
        if (scope_is_in(each->within, loop) && !each->update &&
            ((named && named->is_thread_local) || address_variations(each) & BY_TEAM_MEMBER))
            return false;
    }
    return kid(loop->node, LOOP_START);
}

/* Just after its `for`, or 0 where a macro has written the directive. */
static uint32_t find_room_for_clause(const pragma *directive, uint32_t end)
{
    const char *text = directive->at.file->text, *start = text + directive->at.offset;
    const char *word = *start == '#' ? memmem(start, end - directive->at.offset, "for", strlen("for")) : NULL;
    return word && !memchr(start, '/', (size_t)(word - start)) ? (uint32_t)(word - text + strlen("for")) : 0;
}

/* Finds the indices of the header's two semicolons and its closing parenthesis, unless a macro hides one. */
static bool split_header(size_t marks[3], const source_file *file, size_t keyword)
{
    const token *tokens = file->tokens.items;
    if (keyword + 1 >= file->tokens.count || strcmp(tokens[keyword].text, "for") != 0 ||
        *tokens[keyword + 1].text != '(')
        return false;
    uint32_t depth = 0, found = 0;
    for (size_t i = keyword + 1; i < file->tokens.count; i++) {
        char first = *tokens[i].text;
        depth += (uint32_t)((first == '(' || first == '{') - (first == ')' || first == '}'));
        if (depth == 1 && first == ';' && found < 2)
            marks[found++] = i;
        if (depth == 0) {
            marks[2] = i;
            return found == 2 && marks[1] > marks[0] + 1 && i > marks[1] + 1 &&
                   !memchr(file->text + tokens[keyword].offset, '#', tokens[i].offset - tokens[keyword].offset);
        }
    }
    return false;
}

/* Fills in where the macros go. Returns NULL, or what stands in their way. */
static const char *find_room(planned_loop *planned, const model *of, const scope *loop)
{
    position at = planned->at;
    /* A constant expression can hold no call. */
    if (of->function->is_constexpr || of->function->is_template)
        return "a constexpr function or a template around it";
    if (scope_find_directive(loop, "simd"))
        return "an `omp simd` directive";
    if (!split_header(planned->marks, at.file, source_token_at(at.file, at.offset)))
        return "a header that a macro writes";
    if (!loop->directive)
        return NULL;
    planned->clauses_offset =
        may_move_between_threads(of, loop) ? find_room_for_clause(loop->directive, at.offset) : 0;
    bool asks_runtime =
        memmem(at.file->text + at.offset, at.file->tokens.items[planned->marks[2]].offset - at.offset, "omp_",
               strlen("omp_"));
    return planned->clauses_offset && !asks_runtime ? NULL
                                                    : "a directive under which riffle cannot move iterations";
}

planned_loop *rewrite_find_loop(const rewrite_plan *plan, position at)
{
    return LIST_FIND(each, plan->loops, each->at.file == at.file && each->at.offset == at.offset);
}

void rewrite_add_loop(rewrite_plan *plan, const model *of, const scope *loop, planned_loop wanted)
{
    wanted.at = loop->node->begin;
    wanted.declares_index = tree_is(kid(loop->node, LOOP_START), NODE_BLOCK, NULL);
    const char *obstacle = wanted.inspector  ? find_room(&wanted, of, loop)
                           : wanted.obstacle ? wanted.obstacle
                                             : "iterations that may add to the same item";
    wanted.obstacle = copy_text(obstacle);
    wanted.inspector = obstacle ? NULL : copy_text(wanted.inspector);
    wanted.index = obstacle ? NULL : loop->index->variable->name;
    planned_loop *known = rewrite_find_loop(plan, wanted.at);
    if (!known) {
        LIST_ADD(plan->loops, wanted);
    } else if (known->inspector && !is_same_text(wanted.inspector, known->inspector)) {
        known->inspector = NULL;
        known->obstacle = copy_text(obstacle ? obstacle : "other addresses in each instance of its template");
    }
}

/* As a string literal, whatever the file is called. The caller frees it. */
static char *quote(const char *text)
{
    char *quoted = copy_text("\"");
    for (; *text; text++)
        append_text(&quoted, strchr("\"\\?", *text) || !isprint((uint8_t)*text) ? "\\%03o" : "%c",
                    (uint8_t)*text);
    append_text(&quoted, "\"");
    return quoted;
}

static void add_probe(char **added, const rewrite_plan *plan, const planned_sum *sum)
{
    bool is_undecided = false;
    SCOPED char *sentence = sums_in_order_explain(&is_undecided, plan, sum);
    SCOPED char *quoted = sentence ? quote(sentence) : NULL;
    char **at = &added[sum->probe.offset];
    if (quoted && !(*at && strstr(*at, quoted)))
        append_text(at, " RIFFLE_FOUND_PROBE(%s, %d)%s ", quoted, is_undecided,
                    sum->probe.stands_alone ? ";" : "");
}

/* Calls that report the sums which an overlap in this loop leaves in order, or NULL. The caller frees it. */
static char *tell_of_overlap(const rewrite_plan *plan, const planned_loop *loop)
{
    char *calls = NULL;
    FOR_EACH(sum, plan->sums) {
        bool is_carried = false, is_always_reordered = false;
        FOR_EACH(each, sum->carriers) {
            const planned_loop *carrier = rewrite_find_loop(plan, each->at);
            is_carried |= carrier == loop;
            is_always_reordered |= carrier->inspector && !carrier->checks_overlap;
        }
        if (!is_carried || is_always_reordered)
            continue;
        SCOPED char *sentence =
            format_text("%s, which --loops could not decide on: the loop at line %u ran with "
                        "pointers that overlap; if any order is right, mark it with RIFFLE_FOR",
                        sum->name, loop->at.line);
        SCOPED char *quoted = quote(sentence);
        append_text(&calls, "riffle_found_tell(%s, 1) + ", quoted);
    }
    return calls;
}

static char *join_tokens(const source_file *file, size_t after, size_t before)
{
    char *joined = copy_text("");
    for (size_t i = after + 1; i < before; i++)
        append_text(&joined, " %s", file->tokens.items[i].text);
    return joined;
}

/* The directive's own line can take only a clause, so the rest follows the code before it. */
static void rewrite_parallel_loop(char **added, const planned_loop *loop, const size_t marks[3],
                                  const char *name, const char *entry)
{
    const source_file *file = loop->at.file;
    size_t keyword = source_token_at(file, loop->at.offset);
    const token *before = &file->tokens.items[keyword - 1];
    SCOPED char *start = join_tokens(file, keyword + 1, marks[0]),
                *test = join_tokens(file, marks[0], marks[1]);
    char **ahead = &added[before->offset + strlen(before->text)];
    append_text(ahead, " RIFFLE_FOUND_LOOP(%s, %" PRIu32 ") RIFFLE_FOUND_AHEAD(%s, ", name, loop->at.line,
                name);
    if (!loop->declares_index)
        append_text(ahead, "__typeof__(%s) %s;", loop->index, loop->index);
    append_text(ahead, " for (%s; (%s) && %s;) break;) ", start, test, entry);
    append_text(&added[loop->clauses_offset], " firstprivate(%s) ", name);
    append_text(&added[file->tokens.items[marks[2]].offset + 1], " RIFFLE_FOUND_INDEX(%s, %s) ", name,
                loop->index);
}

/* `added` has, for each offset in the file, the text that goes there, or NULL. */
static void rewrite_loop(char **added, const rewrite_plan *plan, const planned_loop *loop)
{
    const source_file *file = loop->at.file;
    const token *tokens = file->tokens.items;
    const size_t *marks = loop->marks;
    SCOPED char *test = join_tokens(file, marks[0], marks[1]), *step = join_tokens(file, marks[1], marks[2]);
    SCOPED char *name = format_text("riffle_loop_%" PRIu32, loop->at.offset);
    SCOPED char *tell = loop->checks_overlap ? tell_of_overlap(plan, loop) : NULL;
    SCOPED char *entry =
        tell ? format_text("RIFFLE_FOUND_ENTER_OR((%s0), ", tell) : copy_text("RIFFLE_FOUND_ENTER(");
    append_text(&entry, "%s, %s, (%s), (%s), %s)", name, loop->index, test, step, loop->inspector);
    if (!loop->clauses_offset) {
        append_text(&added[loop->at.offset], "RIFFLE_FOUND_LOOP(%s, %" PRIu32 ") ", name, loop->at.line);
        append_text(&added[tokens[marks[0]].offset + 1], "(");
        append_text(&added[tokens[marks[1]].offset], ") && %s", entry);
        append_text(&added[tokens[marks[1]].offset + 1], " RIFFLE_FOUND_LEAVE(%s, %s), ", name, loop->index);
    } else {
        rewrite_parallel_loop(added, loop, marks, name, entry);
    }
}

char *rewrite_file(size_t *size, const rewrite_plan *plan, const source_file *file, bool is_cuda)
{
    char **added = need(calloc(file->size + 1, sizeof *added)), *text = NULL;
    FOR_EACH(loop, plan->loops)
        if (loop->at.file == file && loop->inspector)
            rewrite_loop(added, plan, loop);
    FOR_EACH(sum, plan->sums)
        if (sum->probe.file == file)
            add_probe(added, plan, sum);
    for (size_t i = 1; is_cuda && i < file->tokens.count; i++)
        if (strcmp(file->tokens.items[i].text, "<<<") == 0 &&
            strcmp(file->tokens.items[i - 1].text, "operator") != 0)
            append_text(&added[file->tokens.items[i].offset + strlen("<<<")], "RIFFLE_FOUND_LAUNCH ");
    FILE *out = need(open_memstream(&text, size));
    for (size_t offset = 0; offset <= file->size; offset++) {
        fputs(added[offset] ? added[offset] : "", out);
        fwrite(file->text + offset, 1, offset < file->size, out);
        free(added[offset]);
    }
    fclose(out);
    free(added);
    return need(text);
}

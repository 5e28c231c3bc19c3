#include "interposer/compile/scan/stages.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The tokens after `open` and before `close` are those that a part of a loop has, with no directive among them.
 */
static bool find_part(token_span *part, const source_file *file, size_t open, const char *close)
{
    const token *tokens = file->tokens.items;
    int32_t depth = 0;
    for (size_t i = open + 1; i < file->tokens.count && depth >= 0; i++) {
        if (depth == 0 && strcmp(tokens[i].text, close) == 0) {
            *part = (token_span){open, i};
            return !memchr(file->text + tokens[open].offset, '#', tokens[i].offset - tokens[open].offset);
        }
        depth += word_is_in(tokens[i].text, "( {") - word_is_in(tokens[i].text, ") }");
    }
    return false;
}

/* False where a macro hides the keyword or the punctuation. */
static bool split_header(loop_text *parts, const node *loop, const node *step)
{
    const source_file *file = loop->begin.file;
    size_t keyword = source_token_at(file, loop->begin.offset);
    const token *tokens = file->tokens.items;
    if (keyword + 1 >= file->tokens.count || strcmp(tokens[keyword].text, loop->name) != 0 ||
        *tokens[keyword + 1].text != '(')
        return false;
    if (strcmp(loop->name, "for") == 0)
        return find_part(&parts->start, file, keyword + 1, ";") &&
               find_part(&parts->test, file, parts->start.close, ";") &&
               find_part(&parts->step, file, parts->test.close, ")") &&
               parts->test.close > parts->test.open + 1 && parts->step.close > parts->step.open + 1;
    if (!step)
        return false;
    size_t first = source_token_at(file, step->begin.offset);
    const char *index = tree_assigned(step)->name;
    return step->begin.file == file && first + 1 < file->tokens.count &&
           (strcmp(tokens[first].text, index) == 0 || word_is_in(tokens[first].text, "++ --")) &&
           find_part(&parts->test, file, keyword + 1, ")") && find_part(&parts->step, file, first - 1, ";");
}

/* Fills in where the macros go. Returns NULL, or what stands in their way. */
static const char *find_room(planned_loop *planned, const model *of, const scope *loop)
{
    static const char hidden[] = "a header that a macro writes";
    position at = planned->at;
    /* A constant expression can hold no call. */
    if (of->function->is_constexpr || of->function->is_template)
        return "a constexpr function or a template around it";
    const scope *simd = scope_find_directive(loop, "simd");
    if (simd && simd->directive != loop->directive)
        return "an `omp simd` directive around it";
    if (!split_header(&planned->parts, loop->node, loop->advance))
        return hidden;
    if (!loop->directive)
        return NULL;
    const node *innermost = NULL;
    const char *obstacle = directives_find_room(planned, &innermost, of, loop);
    loop_text last;
    if (obstacle || !split_header(&last, innermost, NULL))
        return obstacle ? obstacle : hidden;
    planned->body_offset = at.file->tokens.items[last.step.close].offset + 1;
    return memmem(at.file->text + at.offset, planned->body_offset - at.offset, "omp_", strlen("omp_"))
               ? "bounds that ask OpenMP's runtime"
               : NULL;
}

void rewrite_add_prefix(rewrite_plan *plan, const model *of, const scope *loop, char *text)
{
    loop_text parts;
    position at = loop->node->begin;
    /* A constant expression can hold no call. */
    if (of->function->is_constexpr || of->function->is_template || !split_header(&parts, loop->node, NULL)) {
        free(text);
        return;
    }
    at.offset = at.file->tokens.items[parts.step.close].offset + 1;
    planned_prefix *known =
        LIST_FIND(each, plan->prefixes, each->at.file == at.file && each->at.offset == at.offset);
    if (!known) {
        LIST_ADD(plan->prefixes, (planned_prefix){at, text});
        return;
    }
    /* One text must serve every instance of a template. */
    if (strcmp(known->text, text) != 0)
        *known->text = '\0';
    free(text);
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
    for (size_t i = 0; !obstacle && i < loop->follower_count; i++)
        LIST_ADD(wanted.followers, loop->followers[i]->variable->name);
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

static char *join_tokens(const source_file *file, token_span part)
{
    char *joined = copy_text("");
    for (size_t i = part.open + 1; i < part.close; i++)
        append_text(&joined, " %s", file->tokens.items[i].text);
    return joined;
}

/* The directive's own line can take only a clause, so the rest follows the code before it. */
static void rewrite_under_directive(char **added, const planned_loop *loop, const char *name, const char *entry)
{
    SCOPED char *start = join_tokens(loop->at.file, loop->parts.start),
                *test = join_tokens(loop->at.file, loop->parts.test);
    char **ahead = &added[loop->ahead_offset];
    append_text(ahead, " RIFFLE_FOUND_LOOP(%s, %" PRIu32 ") RIFFLE_FOUND_AHEAD(%s, ", name, loop->at.line,
                name);
    if (!loop->declares_index)
        append_text(ahead, "__typeof__(%s) %s;", loop->index, loop->index);
    append_text(ahead, " for (%s; (%s) && %s;) break;) ", start, test, entry);
    if (loop->clauses_offset)
        append_text(&added[loop->clauses_offset], " firstprivate(%s) ", name);
    append_text(&added[loop->body_offset], " RIFFLE_FOUND_INDEX(%s, %s) ", name, loop->index);
}

static void add_for_followers(char **text, const char *macro, const planned_loop *loop, const char *name,
                              const char *ending)
{
    FOR_EACH(each, loop->followers)
        append_text(text, "%s(%s, %s_%s, %s)%s", macro, name, name, *each, *each, ending);
}

/* `added` has, for each offset in the file, the text that goes there, or NULL. */
static void rewrite_loop(char **added, const rewrite_plan *plan, const planned_loop *loop)
{
    const source_file *file = loop->at.file;
    const token *tokens = file->tokens.items;
    const loop_text *parts = &loop->parts;
    SCOPED char *test = join_tokens(file, parts->test), *step = join_tokens(file, parts->step);
    SCOPED char *name = format_text("riffle_loop_%" PRIu32, loop->at.offset);
    SCOPED char *tell = loop->checks_overlap ? tell_of_overlap(plan, loop) : NULL;
    SCOPED char *entry =
        tell ? format_text("RIFFLE_FOUND_ENTER_OR((%s0), ", tell) : copy_text("RIFFLE_FOUND_ENTER(");
    append_text(&entry, "%s, %s, (%s), (%s), %s", name, loop->index, test, step, loop->inspector);
    add_for_followers(&entry, " RIFFLE_FOUND_COUNT_FOLLOWER", loop, name, ";");
    append_text(&entry, ")");
    add_for_followers(&entry, " && RIFFLE_FOUND_FOLLOW", loop, name, "");
    if (loop->body_offset) {
        rewrite_under_directive(added, loop, name, entry);
        return;
    }
    append_text(&added[loop->at.offset], "RIFFLE_FOUND_LOOP(%s, %" PRIu32 ") ", name, loop->at.line);
    add_for_followers(&added[loop->at.offset], "RIFFLE_FOUND_FOLLOWER", loop, name, " ");
    append_text(&added[tokens[parts->test.open].offset + 1], "(");
    append_text(&added[tokens[parts->test.close].offset], ") && %s", entry);
    char **before_step = &added[tokens[parts->step.open + 1].offset];
    append_text(before_step, " RIFFLE_FOUND_LEAVE(%s, %s), ", name, loop->index);
    add_for_followers(before_step, "RIFFLE_FOUND_LEAVE_FOLLOWER", loop, name, ", ");
}

char *rewrite_file(size_t *size, const rewrite_plan *plan, const source_file *file, bool is_cuda)
{
    char **added = need(calloc(file->size + 1, sizeof *added)), *text = NULL;
    /* First, so that they see the indices in order. */
    FOR_EACH(prefix, plan->prefixes)
        if (prefix->at.file == file)
            append_text(&added[prefix->at.offset], "%s", prefix->text);
    FOR_EACH(loop, plan->loops)
        if (loop->at.file == file && loop->inspector)
            rewrite_loop(added, plan, loop);
    FOR_EACH(sum, plan->sums)
        if (sum->probe.file == file)
            add_probe(added, plan, sum);
    for (size_t i = 1; is_cuda && plan->reorders && i < file->tokens.count; i++)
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

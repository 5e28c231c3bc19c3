#include "interposer/compile/scan/stages.h"

#include <stdlib.h>
#include <string.h>

const rule_facts rules[RULE_COUNT] = {
    {"data-race", "an unguarded write to a shared variable in a parallel region",
     "make it private, or guard it with a reduction, `omp atomic` or `omp critical`"},
    {"loop-dependence", "a parallel loop in which one iteration needs another's data",
     "write to a second array, or run this loop serially"},
    {"lock-not-released", "a path that leaves with a lock held", "release the lock on every path"},
    {"ordered-unused", "an ordered clause with no ordered construct, or the reverse",
     "use the `ordered` clause and the `omp ordered` construct together, or neither"},
    {"critical-could-be-atomic", "a critical section that is one simple update",
     "use `omp atomic`, or a reduction"},
    {"critical-too-wide", "work on private data inside a critical section",
     "move it out of the critical section"},
    {"missing-for", "a loop that every thread repeats, or a loop directive with no loop",
     "put `omp parallel for`, or `omp for`, right before the loop"},
    {"unknown-pragma", "a misspelt directive, which compilers ignore", "correct its spelling"},
    {"block-race", "two threads of one block writing one address",
     "give each thread its own address, let one thread write, or use an atomic"},
    {"grid-race", "two blocks writing one address", "give each block its own address, or use an atomic"},
    {"barrier-divergence", "a barrier that only some of a block's threads reach",
     "let every thread reach the barrier, and guard only the work around it"},
    {"atomic-scope", "an atomic whose scope does not cover all who use its address",
     "use the device-wide atomic, without `_block`"},
};

location location_of(position at)
{
    const char *path = at.file->path + (strncmp(at.file->path, "./", 2) == 0 ? 2 : 0);
    return (location){printable(path, strlen(path)), source_line(at), at.line, at.column};
}

int location_compare(const void *first, const void *second)
{
    const location *a = first, *b = second;
    int32_t order = strcmp(a->file, b->file);
    return order                ? order
           : a->line != b->line ? (a->line < b->line ? -1 : 1)
                                : (a->column > b->column) - (a->column < b->column);
}

void results_add_finding(scan_results *into, position at, rule broken, const char *format, ...)
{
    if (!at.file || source_has_remark(at, "ignore", rules[broken].name))
        return;
    finding found = {location_of(at), broken, NULL};
    if (LIST_FIND(other, into->findings, other->broken == broken && location_compare(other, &found) == 0))
        return;
    va_list arguments;
    va_start(arguments, format);
    SCOPED char *message = NULL;
    need(vasprintf(&message, format, arguments) < 0 ? NULL : message);
    va_end(arguments);
    found.message = printable(message, strlen(message));
    LIST_ADD(into->findings, found);
}

static uint32_t merit(const judgement *judged)
{
    return !judged->obstacle ? 2 : judged->needs_run_check;
}

void results_add_judgement(judgement_list *into, judgement found)
{
    judgement *known = LIST_FIND(
        each, *into, location_compare(each, &found) == 0 && is_same_text(each->variable, found.variable));
    if (!known)
        LIST_ADD(*into, found);
    else if (merit(&found) > merit(known))
        *known = found;
}

void results_sort(scan_results *all)
{
    if (all->findings.count > 1)
        qsort(all->findings.items, all->findings.count, sizeof(finding), location_compare);
    if (all->accumulators.count > 1)
        qsort(all->accumulators.items, all->accumulators.count, sizeof(judgement), location_compare);
}

#include "sweep/model/tolerances.h"

#include "sweep/model/phrase.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

tolerance_entry tolerance_entry_copy(const tolerance_entry *entry)
{
    tolerance_entry copy = *entry;
    copy.output.text = copy_text(entry->output.text);
    copy.name.text = copy_text(entry->name.text);
    copy.note = copy_text(entry->note);
    return copy;
}

void tolerance_entry_free(tolerance_entry *entry)
{
    free(entry->output.text);
    free(entry->name.text);
    free(entry->note);
}

bool tolerance_entry_names_one(const tolerance_entry *entry)
{
    return entry->output.text && entry->name.text && !entry->output.is_glob && !entry->name.is_glob;
}

static int compare_entries(const void *first, const void *second)
{
    const tolerance_entry *a = first, *b = second;
    int32_t by_output = strverscmp(a->output.text, b->output.text);
    return by_output ? by_output : strverscmp(a->name.text, b->name.text);
}

const tolerance_entry *tolerance_list_sort(tolerance_list *list)
{
    size_t wide = 0;
    FOR_EACH(entry, *list) {
        tolerance_entry moved = *entry;
        if (tolerance_entry_names_one(entry))
            continue;
        *entry = list->items[wide];
        list->items[wide++] = moved;
    }
    if (wide < list->count)
        qsort(list->items + wide, list->count - wide, sizeof *list->items, compare_entries);
    for (size_t i = wide + 1; i < list->count; i++)
        if (compare_entries(&list->items[i - 1], &list->items[i]) == 0)
            return &list->items[i];
    return NULL;
}

static bool selects(name_selector selector, const char *text)
{
    return !selector.text ||
           (selector.is_glob ? fnmatch(selector.text, text, 0) : strcmp(selector.text, text)) == 0;
}

const tolerance_entry *tolerance_list_find(const tolerance_list *list, const char *output, const char *name)
{
    const tolerance_entry *first_wide = NULL;
    FOR_EACH(entry, *list) {
        if (tolerance_entry_names_one(entry)) {
            tolerance_entry wanted = {.output.text = (char *)output, .name.text = (char *)name};
            const tolerance_entry *own = bsearch(&wanted, entry, list->count - (size_t)(entry - list->items),
                                                 sizeof wanted, compare_entries);
            return own ? own : first_wide;
        }
        if (!first_wide && selects(entry->output, output) && selects(entry->name, name))
            first_wide = entry;
    }
    return first_wide;
}

void tolerance_list_free(tolerance_list *list)
{
    FOR_EACH(entry, *list)
        tolerance_entry_free(entry);
    free(list->items);
    *list = (tolerance_list){0};
}

double tolerance_covering(double error)
{
    double rounded = strtod(phrase_make("%.1e", error).text, NULL);
    if (rounded >= error)
        return rounded;
    return strtod(phrase_make("%.1e", rounded + pow(10, floor(log10(error)) - 1)).text, NULL);
}

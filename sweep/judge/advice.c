#include "sweep/judge/advice.h"

#include "sweep/judge/proposal.h"
#include "sweep/model/bit_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_plain_star(name_selector selector)
{
    return selector.text && !selector.is_glob && strchr(selector.text, '*');
}

static char *describe_unused(const tolerance_entry *entry)
{
    const char *name = entry->name.text, *output = entry->output.text;
    char *text = format_text("%s%s%s%s", name ? name : "", name && output ? " in " : "", output ? output : "",
                             has_plain_star(entry->name) || has_plain_star(entry->output)
                                 ? " (a glob needs the key \"names\" or \"outputs\")"
                                 : "");
    char *shown = printable(text, strlen(text));
    free(text);
    return shown;
}

static string_list list_unused(const tolerance_list *stated, const quantity_list *quantities)
{
    bit_set used = {0};
    FOR_EACH(each, *quantities) {
        const tolerance_entry *entry = tolerance_list_find(stated, each->output, each->name);
        if (entry)
            bit_set_add(&used, (size_t)(entry - stated->items));
    }
    string_list unused = {0};
    for (size_t i = 0; i < stated->count; i++)
        if (!bit_set_has(&used, i))
            LIST_ADD(unused, describe_unused(&stated->items[i]));
    free(used.items);
    return unused;
}

tolerance_advice advice_make(const sweep_summary *summary, allowances allowed)
{
    const sweep_description *description = summary->description;
    double error = 0;
    FOR_EACH(config, summary->configs)
        error = fmax(error, config->max_rel_error);
    sweep_evidence if_tolerated = summary->evidence;
    if_tolerated.exceeds_tolerance = false;
    bool would_pass = summary->conclusion.ruling.verdict == VERDICT_DRIFTS && isfinite(error) &&
                      ruling_make(if_tolerated, allowed).ground != GROUND_RACE;
    bool one_suits_all = would_pass && !summary->needs_type && error <= LOOSEST_USEFUL_TOLERANCE;
    return (tolerance_advice){
        .would_pass = would_pass,
        .covering = one_suits_all ? tolerance_covering(error) : -1,
        .proposal =
            proposal_make(&summary->quantities, description->tolerances_file ? &description->stated : NULL),
        .unused = summary->quantities.count ? list_unused(&description->stated, &summary->quantities)
                                            : (string_list){0}};
}

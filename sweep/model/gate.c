#include "sweep/model/gate.h"

#include <stdlib.h>

const char *finding_status_name(finding_status status)
{
    static const char *const names[FINDING_STATUSES] = {"new", "accepted", "gone"};
    return names[status];
}

const gate_finding *gate_worst_new(const gate_result *gate)
{
    const gate_finding *worst = NULL;
    FOR_EACH(each, gate->findings)
        if (each->status == FINDING_NEW && (!worst || each->verdict > worst->verdict))
            worst = each;
    return worst;
}

static gate_finding copy_for_test(const gate_finding *finding, const char *test)
{
    gate_finding copy = *finding;
    copy.site = named_site_copy(&finding->site);
    copy.detail = copy_text(finding->detail);
    copy.reason = copy_text(finding->reason);
    copy.test = finding->status == FINDING_GONE ? NULL : copy_text(test);
    return copy;
}

void gate_merge(gate_result *all, const gate_result *of_test, const char *test)
{
    if (!all->file)
        all->file = copy_text(of_test->file);
    FOR_EACH(found, of_test->findings) {
        gate_finding *known = LIST_FIND(each, all->findings, found->entry && each->entry == found->entry);
        if (!known || (known->status == FINDING_NEW && found->status == FINDING_NEW)) {
            LIST_ADD(all->findings, copy_for_test(found, test));
        } else if (found->status < known->status ||
                   (found->status == known->status && found->confidence > known->confidence)) {
            gate_finding_free(known);
            *known = copy_for_test(found, test);
        }
    }
}

void gate_finding_free(gate_finding *finding)
{
    named_site_free(&finding->site);
    free(finding->detail);
    free(finding->reason);
    free(finding->test);
}

void gate_free(gate_result *gate)
{
    FOR_EACH(finding, gate->findings)
        gate_finding_free(finding);
    free(gate->findings.items);
    free(gate->file);
    free(gate->detail);
    string_list_free(&gate->notes);
    *gate = (gate_result){0};
}

#include "sweep/store/gate_results.h"

#include "sweep/store/forms.h"

#include <unistd.h>

static const json_form verdict_form = {FORM_NAME, sizeof(verdict), VERDICT_UNTESTED + 1,
                                       .name_of = verdict_name};

static bool is_site(const void *finding)
{
    const gate_finding *of = finding;
    return !of->is_race && !of->is_unplaced;
}

static bool is_race(const void *finding)
{
    return ((const gate_finding *)finding)->is_race;
}

static bool is_gone(const void *finding)
{
    return ((const gate_finding *)finding)->status == FINDING_GONE;
}

static bool has_verdict(const void *finding)
{
    return !is_race(finding) && !is_gone(finding);
}

static const json_field race_fields[] = {
    FIELD_AS(named_site, NULL, place, &place_form),
    FIELD_AS(named_site, "races_with", caller, &place_form, NULL_IF_ZERO),
};

static const json_field finding_fields[] = {
    FIELD_AS(gate_finding, "status", status, NAME_BY(finding_status_name, FINDING_STATUSES)),
    FIELD(gate_finding, "entry", entry, NULL_IF_ZERO),
    FIELD(gate_finding, "race", is_race, 0),
    FIELD(gate_finding, "unplaced", is_unplaced, ABSENT_IF_ZERO),
    FIELD_AS(gate_finding, NULL, site, &site_form, .applies = is_site),
    FIELD_AS(gate_finding, NULL, site, RECORD_OF(named_site, race_fields), .applies = is_race),
    FIELD_AS(gate_finding, "verdict", verdict, &verdict_form, .applies = has_verdict),
    FIELD(gate_finding, "detail", detail, NULL_IF_ZERO),
    FIELD(gate_finding, "reason", reason, NULL_IF_ZERO),
    FIELD(gate_finding, "test", test, ABSENT_IF_ZERO),
    FIELD(gate_finding, "token", token, NULL_IF_ZERO),
    FIELD(gate_finding, "showed", before.shown, .applies = is_gone),
    FIELD(gate_finding, "runs", before.runs, .applies = is_gone),
    FIELD(gate_finding, "clean_runs", clean_runs, .applies = is_gone),
    FIELD(gate_finding, "confidence", confidence, .applies = is_gone),
};
const json_form findings_form = {FORM_LIST, sizeof(gate_finding_list),
                                 .item = RECORD_OF(gate_finding, finding_fields)};

static const json_field gate_fields[] = {
    FIELD(gate_result, "file", file, 0),
    FIELD_AS(gate_result, "verdict", ruling.verdict, &verdict_form),
    FIELD_AS(gate_result, "decided_by", ruling.ground, NAME_BY(ruling_ground_name, GROUNDS)),
    FIELD(gate_result, "within_tolerance", ruling.is_tolerated, 0),
    FIELD(gate_result, "detail", detail, NULL_IF_ZERO),
    FIELD_AS(gate_result, "new_in", has_new, &configs_form),
    FIELD_AS(gate_result, "findings", findings, &findings_form),
    FIELD(gate_result, "notes", notes, 0),
};
static const json_form gate_form = RECORD_FORM(gate_result, gate_fields);

static const json_field idle_fields[] = {
    FIELD_AS(idle_site, NULL, site, &site_form),
    FIELD_AS(idle_site, "reason", reason, NAME_BY(idleness_name, RIFFLE_IDLENESSES)),
};
const json_form unexercised_form = {FORM_LIST, sizeof(idle_site_list),
                                    .item = RECORD_OF(idle_site, idle_fields)};

static const json_field coverage_fields[] = {
    FIELD_AS(site_coverage, "exercised", exercised, LIST_OF(&site_form)),
    FIELD_AS(site_coverage, "unexercised", unexercised, &unexercised_form),
};
const json_form coverage_form = RECORD_FORM(site_coverage, coverage_fields);

static const json_field binary_fields[] = {
    FIELD(built_file, "path", path, 0),
    FIELD(built_file, "build_id", build_id, NULL_IF_ZERO),
    FIELD(built_file, "digest", digest, ABSENT_IF_ZERO),
    FIELD(built_file, "compilers", compilers, 0),
};
static const json_field input_fields[] = {
    FIELD(input_file, "path", path, 0),
    FIELD(input_file, "bytes", bytes, 0),
    FIELD(input_file, "digest", digest, NULL_IF_ZERO),
};
static const json_field provenance_fields[] = {
    FIELD_AS(provenance, "binaries", binaries, LIST_OF(RECORD_OF(built_file, binary_fields))),
    FIELD(provenance, "more_binaries", more_binaries, ABSENT_IF_ZERO),
    FIELD_AS(provenance, "inputs", inputs, LIST_OF(RECORD_OF(input_file, input_fields))),
    FIELD(provenance, "more_inputs", more_inputs, ABSENT_IF_ZERO),
    FIELD(provenance, "replay_options", replay_options, NULL_IF_ZERO),
};
const json_form provenance_form = RECORD_FORM(provenance, provenance_fields);

void store_save_gate(sweep_store *store, const gate_result *gate)
{
    SCOPED char *path = store_path(store, "gate.json");
    if (gate)
        form_save(store, &gate_form, gate, copy_text(path));
    else
        unlink(path);
}

void store_save_coverage(sweep_store *store, const site_coverage *coverage)
{
    form_save(store, &coverage_form, coverage, store_path(store, "coverage.json"));
}

void store_save_provenance(sweep_store *store, const provenance *origin)
{
    form_save(store, &provenance_form, origin, store_path(store, "provenance.json"));
}

bool store_load_gate(sweep_store *store, gate_result *gate)
{
    return form_load(store, &gate_form, gate, store_path(store, "gate.json"));
}

bool store_load_coverage(sweep_store *store, site_coverage *coverage)
{
    return form_load(store, &coverage_form, coverage, store_path(store, "coverage.json"));
}

bool store_load_provenance(sweep_store *store, provenance *origin)
{
    return form_load(store, &provenance_form, origin, store_path(store, "provenance.json"));
}

#include "sweep/store/forms.h"

#include "sweep/model/description.h"

const json_form value_type_form = {FORM_NAME, sizeof(value_type), TYPE_UNSTATED + 1,
                                   .name_of = value_type_name};
static const json_form seed_form = {FORM_DECIMAL, .size = sizeof(uint64_t)};

static const json_field description_fields[] = {
    FIELD(sweep_description, "version", version, 0),
    FIELD(sweep_description, "started", started, 0),
    FIELD(sweep_description, "processor", processor, NULL_IF_ZERO),
    FIELD(sweep_description, "command", command, 0),
    FIELD(sweep_description, "runs", runs, 0),
    FIELD_AS(sweep_description, "configurations", configs, &configs_form),
    FIELD(sweep_description, "planned", is_planned, ABSENT_IF_ZERO),
    FIELD_AS(sweep_description, "policy", policy, NAME_BY(riffle_policy_name, RIFFLE_POLICY_REVERSE + 1)),
    FIELD_AS(sweep_description, "strategy", strategy, NAME_BY(riffle_strategy_name, RIFFLE_STRATEGY_COUNT),
             ABSENT_IF_ZERO),
    FIELD_AS(sweep_description, "seed", seed, &seed_form),
    FIELD_AS(sweep_description, "threads", teams, &counts_form),
    FIELD_AS(sweep_description, "multiprocessors", multiprocessors, &counts_form, ABSENT_IF_ZERO),
    FIELD(sweep_description, "outputs", outputs, 0),
    FIELD(sweep_description, "ignore", ignore, 0),
    FIELD(sweep_description, "match", match, 0),
    FIELD(sweep_description, "exclude", exclude, NEW_IN_FORMAT_2),
    FIELD(sweep_description, "decode", decode, NEW_IN_FORMAT_2),
    FIELD(sweep_description, "watch", watch, ABSENT_IF_ZERO),
    FIELD_AS(sweep_description, "tolerance", tolerance, &limit_form),
    FIELD_AS(sweep_description, "ranks", ranks, &counts_form, OPTIONAL_IN_FORMAT_1),
    FIELD_AS(sweep_description, "abs_tolerance", absolute_tolerance, &limit_form, OPTIONAL_IN_FORMAT_1),
    FIELD(sweep_description, "tolerances", tolerances_file, NULL_IF_ZERO | NEW_IN_FORMAT_2),
    FIELD(sweep_description, "keeps_tolerances", keeps_tolerances, ABSENT_IF_ZERO),
    FIELD(sweep_description, "budget", budget, NULL_IF_ZERO),
    FIELD(sweep_description, "allow_gaps", allows_gaps, NEW_IN_FORMAT_2),
    FIELD(sweep_description, "allow_races", allows_races, NEW_IN_FORMAT_2),
    FIELD(sweep_description, "self_checking", is_self_checking, NEW_IN_FORMAT_2),
    FIELD(sweep_description, "riffle_sweep", format, 0),
};
const json_form description_form = RECORD_FORM(sweep_description, description_fields);

static const json_field place_fields[] = {
    FIELD(source_place, "file", file, NULL_IF_ZERO),
    FIELD(source_place, "line", line, NULL_IF_ZERO),
    FIELD(source_place, "function", function, NULL_IF_ZERO),
};

const json_form place_form = RECORD_FORM(source_place, place_fields);
const json_form places_form = {FORM_LIST, sizeof(source_place_list), .item = &place_form};

static const json_field site_fields[] = {
    FIELD_AS(named_site, NULL, place, &place_form),
    FIELD_AS(named_site, "kind", kind, NAME_BY(site_kind_name, RIFFLE_SITE_KINDS)),
    FIELD_AS(named_site, "called_from", caller, &place_form, ABSENT_IF_ZERO),
    FIELD(named_site, "address", address, ABSENT_IF_ZERO),
};
const json_form site_form = RECORD_FORM(named_site, site_fields);

static const char *const access_names[] = {"read", "write"};
static const json_form writes_form = {FORM_NAME, sizeof(bool), COUNT_OF(access_names), .names = access_names};

static const json_field access_fields[] = {
    FIELD_AS(race_access, NULL, place, &place_form),
    FIELD_AS(race_access, "access", writes, &writes_form),
    FIELD(race_access, "bytes", bytes, 0),
    FIELD(race_access, "atomic", is_atomic, 0),
};
static const json_form accesses_form = {FORM_PAIR, sizeof(race_access[2]),
                                        .item = RECORD_OF(race_access, access_fields)};
static const json_form site_id_form = {FORM_HEX, .size = sizeof(uint64_t)};
static const json_form site_ids_form = {FORM_PAIR, sizeof(uint64_t[2]), .item = &site_id_form};

/* A run keeps the ids of a race's sites, for blame. People get its token in their place. */
static const json_field run_race_fields[] = {
    FIELD_AS(race, "sites", sites, &site_ids_form),
    FIELD_AS(race, "accesses", accesses, &accesses_form),
};
static const json_field race_fields[] = {
    FIELD_AS(race, "accesses", accesses, &accesses_form),
    FIELD(race, "token", token, 0),
};
const json_form races_form = {FORM_LIST, sizeof(race_list), .item = RECORD_OF(race, race_fields)};

static const char *const outcome_names[RUN_OUTCOMES] = {"ok",        "failed",   "killed",
                                                        "timed-out", "untested", "refused"};
static const char *const output_names[OUTPUT_KINDS] = {"stdout", "file", "result", "sum",
                                                       "stderr", "heap", "gpu"};

/* One for each bit of riffle_saw. */
static const char *const saw_names[] = {
    "runtime",        "cuda",       "region",       "free-team",        "fixed-team",  "team-query",
    "loop",           "launch",     "free-shape",   "movable-indices",  "overlap",     "clock",
    "race-hooks",     "mpi-choice", "several-gpus", "unchecked-macros", "shared-name", "team-in-command",
    "overruled-team", "counter",    "threads",      "core-query",       "random",      "thread-work",
    "lone-task",      "simd"};

static bool is_sum(const void *output)
{
    return ((const run_output *)output)->kind == OUTPUT_SUM;
}

static const json_form shape_form = {FORM_SHAPE, .size = sizeof(array_shape)};

static const json_field output_fields[] = {
    FIELD_AS(run_output, "kind", kind, NAME_IN(output_names)),
    FIELD(run_output, "name", name, 0),
    FIELD(run_output, "member", member, ABSENT_IF_ZERO),
    FIELD_AS(run_output, "shape", shape, &shape_form, ABSENT_IF_ZERO),
    FIELD_AS(run_output, "type", type, &value_type_form),
    FIELD(run_output, "values", values, 0),
    FIELD(run_output, "exact", exact, .applies = is_sum),
};

static const json_field run_order_fields[] = {
    FIELD_AS(run_order, "kind", kind, NAME_BY(order_kind_name, RIFFLE_ORDER_KINDS)),
    FIELD(run_order, "site", site, 0),
    FIELD(run_order, "n", n, 0),
};

static const json_field run_kernel_fields[] = {
    FIELD(run_kernel, "name", name, 0),
    FIELD(run_kernel, "amplified", amplified, 0),
};

static const json_field cost_fields[] = {
    FIELD(process_cost, "seconds", seconds, 0),         FIELD(process_cost, "cpu_seconds", cpu_seconds, 0),
    FIELD(process_cost, "peak_memory", peak_memory, 0), FIELD(process_cost, "record_size", record_size, 0),
    FIELD(process_cost, "passes", passes, 0),           FIELD(process_cost, "saw_outside", saw_outside, 0),
};

static const json_field gpu_fields[] = {
    FIELD(gpu_use, "streams", streams, 0),
    FIELD(gpu_use, "multiprocessors", multiprocessors, 0),
    FIELD(gpu_use, "launches", reach.launches, 0),
    FIELD(gpu_use, "with_twins", reach.reached[RIFFLE_LEVER_TWINS], 0),
    FIELD(gpu_use, "in_streams", reach.reached[RIFFLE_LEVER_STREAMS], 0),
    FIELD(gpu_use, "after_query", reach.reached[RIFFLE_LEVER_MULTIPROCESSORS], 0),
    FIELD(gpu_use, "after_fill", reach.reached[RIFFLE_LEVER_FRESH_MEMORY], 0),
};

static const json_field clock_fields[] = {
    FIELD(riffle_clock_setting, "step", step, 0),
    FIELD(riffle_clock_setting, "nudge", nudge, 0),
};

static bool is_not_ok(const void *ended)
{
    return ((const run *)ended)->outcome != RUN_OK;
}

static bool is_baseline(const void *ended)
{
    return ((const run *)ended)->token.config == RIFFLE_CONFIG_BASELINE;
}

static const json_field run_fields[] = {
    FIELD(run, "token", token, 0),
    FIELD_AS(run, "process", cost, RECORD_OF(process_cost, cost_fields), ABSENT_IF_ZERO),
    FIELD(run, "ranks", ranks, OPTIONAL_IN_FORMAT_1),
    FIELD(run, "index", index, 0),
    FIELD_AS(run, "outcome", outcome, NAME_IN(outcome_names)),
    FIELD(run, "message", message, .applies = is_not_ok),
    FIELD(run, "seconds", seconds, 0),
    FIELD(run, "trial", is_trial, 0),
    FIELD(run, "follows_trials", follows_trials, NEW_IN_FORMAT_2),
    FIELD(run, "team", team, 0),
    FIELD_AS(run, "saw", saw, BITS_IN(saw_names)),
    FIELD_AS(run, "outputs", outputs, LIST_OF(RECORD_OF(run_output, output_fields))),
    FIELD_AS(run, "orders", orders, LIST_OF(RECORD_OF(run_order, run_order_fields))),
    FIELD(run, "notes", notes, 0),
    FIELD(run, "gaps", gaps, NEW_IN_FORMAT_2),
    FIELD(run, "fixed_sums", fixed_sums, ABSENT_IF_ZERO),
    FIELD(run, "undecided_sums", undecided_sums, ABSENT_IF_ZERO),
    FIELD(run, "ignored", ignored, ABSENT_IF_ZERO),
    FIELD(run, "scratch", scratch_files, OPTIONAL_IN_FORMAT_1),
    FIELD(run, "team_buffers", team_buffers, ABSENT_IF_ZERO),
    FIELD_AS(run, "kernels", kernels, LIST_OF(RECORD_OF(run_kernel, run_kernel_fields)), OPTIONAL_IN_FORMAT_1),
    FIELD_AS(run, "gpu", gpu, RECORD_OF(gpu_use, gpu_fields), ABSENT_IF_ZERO),
    FIELD_AS(run, "processes", processes, &counts_form, OPTIONAL_IN_FORMAT_1),
    FIELD(run, "readings", readings, OPTIONAL_IN_FORMAT_1),
    FIELD(run, "steps", steps, ABSENT_IF_ZERO),
    FIELD(run, "reading_count", reading_count, NEW_IN_FORMAT_2),
    FIELD_AS(run, "clock", clock, RECORD_OF(riffle_clock_setting, clock_fields), NEW_IN_FORMAT_2, is_baseline),
    FIELD(run, "stderr", errors, ABSENT_IF_ZERO),
    FIELD_AS(run, "races", races, LIST_OF(RECORD_OF(race, run_race_fields)), ABSENT_IF_ZERO),
};
const json_form run_form = RECORD_FORM(run, run_fields);

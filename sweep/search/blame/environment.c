/* Each source is varied alone, under the tokens whose whole runs have moved. So the cause is known before the
 * site is, and stands even where no site is found. */
#include "sweep/search/blame/environment.h"

#include "sweep/search/blame/naming.h"
#include "sweep/symbols/allocations.h"
#include "sweep/symbols/call_stack.h"

/* Two blocks change places under only some tokens, so a set of sites is tried under several. */
enum { MOST_TOKENS = 4, MOST_CULPRITS_OF_SOURCE = 8 };

typedef struct {
    searching search; /* first, since the bisection hands it back */
    riffle_token tokens[MOST_TOKENS];
    uint32_t token_count;
    outcome shown; /* by the last experiment that moved, whose token is the search's */
} source_search;

typedef struct {
    riffle_source source;
    cause cause;
    const char *evidence, *remedy;
} finding;

static const finding by_source[] = {
    {RIFFLE_SOURCE_UNINITIALISED, CAUSE_UNINITIALISED,
     "the result moves when these blocks start with a pattern in place of zeros, so something in them is read "
     "before it is written",
     "initialise every member and element; valgrind or -fsanitize=memory shows the read, and on a GPU "
     "`compute-sanitizer --tool initcheck`"},
    {RIFFLE_SOURCE_ADDRESS, CAUSE_ADDRESS,
     "the result moves when these blocks lie elsewhere, as when pointers are sorted, hashed or used as keys",
     "order and hash by an index or a name, and not by an address"},
    {RIFFLE_SOURCE_SEED, CAUSE_SEED, "the result moves when this call gets other random bytes",
     "seed the generator from the input; or, if this seeds a hash table, sort its keys before going through "
     "them"}};

static const finding by_alignment = {
    RIFFLE_SOURCE_ADDRESS, CAUSE_ADDRESS,
    "the result moves with the alignment of these blocks, and not with their order, as when a vectorised loop "
    "takes elements one by one up to the first aligned address",
    "allocate them with aligned_alloc(64, ...), or accept the drift with --tolerance"};

static bool moves_under(source_search *state, experiment wanted)
{
    searching *search = &state->search;
    wanted.exact = search->exact;
    outcome result = {0};
    /* Noise must not pass for a finding, so it must move every time. */
    for (; wanted.attempt < (search->series->is_noisy ? NOISY_ATTEMPTS : 1); wanted.attempt++) {
        result = experiment_run(search->series, wanted);
        if (!search_has_moved(search, result))
            return false;
    }
    search->token = wanted.token;
    state->shown = result;
    return true;
}

static bool moves_under_any(source_search *state, experiment wanted)
{
    for (uint32_t i = 0; i < state->token_count; i++) {
        wanted.token = state->tokens[i];
        if (moves_under(state, wanted))
            return true;
    }
    return false;
}

static bool moves(searching *search, const bit_set *sites)
{
    source_search *state = (source_search *)search;
    if (bit_set_size(sites) == 0)
        return false;
    experiment wanted = {search->token, .sites = *sites};
    return riffle_token_varies(&search->token, RIFFLE_SOURCE_ADDRESS) ? moves_under_any(state, wanted)
                                                                      : moves_under(state, wanted);
}

static bool moves_with_culprits_held(source_search *state)
{
    return moves_under_any(state, (experiment){.sites = state->search.culprits, RIFFLE_HOLD});
}

static bool is_same_site(const named_site *a, const named_site *b)
{
    return a->kind == b->kind && a->place.line == b->place.line &&
           (a->place.line ? is_same_text(a->place.file, b->place.file)
                          : is_same_text(a->place.function, b->place.function));
}

/* Which thread allocates a block decides its address, so such a region seems to be a culprit of its own. */
static void excuse_region(blame_result *blame, const experiment_series *series, uint64_t id)
{
    const run_site *region = LIST_FIND(each, series->sites, riffle_site_code_id(&each->facts) == id);
    if (!region)
        return;
    named_site named = symbols_find_site(series->subject->symbols, &region->facts, region->name);
    culprit *found = LIST_FIND(
        each, blame->culprits,
        (each->cause == CAUSE_UNKNOWN || (each->cause == CAUSE_LOGIC && !each->was_checked_for_races)) &&
            is_same_site(&each->site, &named));
    source_place_free(&named.place);
    if (!found)
        return;
    free(found->evidence);
    free(found->remedy);
    found->cause = CAUSE_ADDRESS;
    found->evidence =
        copy_text("its threads allocate blocks whose addresses move the result, and a block's address "
                  "depends on which thread allocates it");
    found->remedy = copy_text("mend the use of those addresses first, and blame again");
}

/* Returns the calls that led there too, where they say more than the line does. */
static named_site name_site(char **calls, const experiment_series *series, const run_site *site)
{
    allocation found =
        allocation_find(series->subject->symbols, RIFFLE_WATCHED_HEAP, site->stack, strlen(site->stack));
    named_site named = naming_by_calls(series->subject->symbols, site);
    *calls =
        named.place.file && strstr(found.name, " from ") ? format_text(" (at %s)", found.name) : copy_text("");
    free(found.name);
    return named;
}

static void accuse(blame_result *blame, source_search *state, const finding *kind, const bit_set *chosen)
{
    const experiment_series *series = state->search.series;
    outcome shown = state->shown;
    riffle_token token = state->search.token;
    if (kind->source == RIFFLE_SOURCE_ADDRESS &&
        !moves_under_any(state, (experiment){.sites = *chosen, .keeps_alignment = true}))
        kind = &by_alignment;
    if (series->problem->status)
        return;
    for (size_t i = 0; i < series->sites.count; i++) {
        if (!bit_set_has(chosen, i))
            continue;
        SCOPED char *calls = NULL;
        named_site site = name_site(&calls, series, &series->sites.items[i]);
        if (kind->cause == CAUSE_ADDRESS && kind != &by_alignment)
            excuse_region(blame, series, series->sites.items[i].facts.caller);
        if (LIST_FIND(each, blame->culprits, each->cause == kind->cause && is_same_site(&each->site, &site))) {
            named_site_free(&site);
            continue;
        }
        LIST_ADD(blame->culprits,
                 (culprit){site, kind->cause, format_text("%s%s", kind->evidence, calls),
                           copy_text(kind->remedy),
                           call_stack_name(series->subject->symbols, series->sites.items[i].stack ?: ""),
                           .depends_on[RIFFLE_CONFIG_ENVIRONMENT] = true, .verdict = shown.verdict,
                           .max_rel_error = shown.error,
                           .is_tolerated = shown.verdict == VERDICT_DRIFTS && !shown.exceeds_tolerance &&
                                           kind->cause != CAUSE_UNINITIALISED,
                           .example = copy_text(shown.example), .token = token, .confidence = 1});
        news_tell(&state->search, &blame->culprits.items[blame->culprits.count - 1]);
    }
}

static void give_up(searching *state, char *note)
{
    state->is_confirmed = false;
    LIST_ADD(state->notes, note);
}

static source_search begin_search(const searching *state)
{
    return (source_search){.search = {.series = state->series,
                                      .listener = state->listener,
                                      .exact = state->exact,
                                      .noise = state->noise}};
}

/* False where this source alone moves nothing. */
static bool trace_source(blame_result *blame, searching *state, const source_search *whole, const finding *kind)
{
    source_search own = begin_search(state);
    for (uint32_t i = 0; i < whole->token_count; i++) {
        riffle_token token = whole->tokens[i];
        token.sources = kind->source;
        if (moves_under(&own, (experiment){token, .treatment = RIFFLE_HOLD}))
            own.tokens[own.token_count++] = token;
    }
    for (uint32_t found = 0; own.token_count > 0; found++) {
        if (!moves_with_culprits_held(&own)) {
            state->confirmations += own.token_count;
            break;
        }
        SCOPED bit_set chosen = {0};
        if (found == MOST_CULPRITS_OF_SOURCE || pool_seconds_left(state->series->subject->pool) < 0 ||
            !bisect_grow(&own.search, &chosen, moves) || !moves(&own.search, &chosen)) {
            give_up(state,
                    format_text("the result %smoves with the cause `%s`, from calls that were not traced (%s)",
                                found ? "still " : "", cause_name(kind->cause), own.shown.example));
            break;
        }
        accuse(blame, &own, kind, &chosen);
        bit_set_add_all(&own.search.culprits, &chosen);
    }
    free(own.search.culprits.items);
    return own.token_count > 0;
}

static void find_moving_tokens(source_search *whole, searching *state)
{
    experiment_series *series = state->series;
    for (uint32_t index = 0; index < state->runs && whole->token_count < MOST_TOKENS; index++) {
        if (series->problem->status || (index > 0 && pool_seconds_left(series->subject->pool) < 0))
            return;
        if (index % MOST_TOKENS == 0) {
            experiment ahead[MOST_TOKENS];
            uint32_t count = 0;
            for (; count < MOST_TOKENS && index + count < state->runs; count++)
                ahead[count] = (experiment){experiment_token(series, RIFFLE_CONFIG_ENVIRONMENT, index + count),
                                            .is_whole = true};
            experiments_run_ahead(series, ahead, count);
        }
        riffle_token token = experiment_token(series, RIFFLE_CONFIG_ENVIRONMENT, index);
        if (search_has_moved(state, experiment_run(series, (experiment){token, .is_whole = true})))
            whole->tokens[whole->token_count++] = token;
        else
            state->confirmations++;
    }
}

void environment_blame(blame_result *blame, searching *state)
{
    if (!state->configs[RIFFLE_CONFIG_ENVIRONMENT] || state->has_cleared_environment)
        return;
    source_search whole = begin_search(state);
    find_moving_tokens(&whole, state);
    bool is_explained = whole.token_count == 0;
    for (size_t i = 0; i < COUNT_OF(by_source) && whole.token_count > 0; i++)
        is_explained |= trace_source(blame, state, &whole, &by_source[i]);
    if (!is_explained && moves_with_culprits_held(&whole))
        give_up(state,
                format_text("the result moves when addresses, fresh memory and random seeds vary together, but "
                            "not with any one of them (%s)",
                            whole.shown.example));
}

#include "sweep/search/worst_order.h"

#include "accumulators/mpfr/reference.h"
#include "sweep/model/plan.h"
#include "sweep/store/results.h"

#include <inttypes.h>
#include <math.h>

/* Each costs up to six more runs. */
enum { MOST_SUMS = 16, TOKENS_TRIED = 2 };

typedef struct {
    double *terms; /* in the order of their arrival */
    size_t count;
    bool is_chain; /* the program's own sum is their running sum */
} kept_slot;

typedef struct {
    sweep_subject *subject;
    problem *found;
    const sum_summary *sum; /* whose worst slot it is */
} wanted_slot;

static double read_checked_value(const run *ended, const wanted_slot *wanted)
{
    value_type type = wanted->sum->type;
    const run_output *sum =
        run_find_output(ended, &(run_output){.kind = OUTPUT_SUM, .name = wanted->sum->name, .type = type});
    if (!sum)
        return NAN;
    FILE *file = object_open(wanted->subject->store, &sum->values, NULL);
    uint64_t bits = 0;
    bool is_read = fseeko(file, (off_t)(wanted->sum->worst_index * value_type_size(type)), SEEK_SET) == 0 &&
                   fread(&bits, value_type_size(type), 1, file) == 1;
    fclose(file);
    return is_read ? (double)value_read(&bits, type) : NAN;
}

/* With `stands_in`, kernels add RIFFLE_STAND_IN in place of each term of the slot. */
static kept_slot keep_terms(const wanted_slot *wanted, riffle_token token, bool stands_in)
{
    SCOPED char *wish = format_text("%" PRIu64 " %" PRIu64 " %d %s", wanted->sum->worst_check,
                                    wanted->sum->worst_slot, stands_in, wanted->sum->name);
    run ended;
    run_request request = {&wanted->subject->program, &token, 1, .kept_terms = wish};
    pool_run_alone(wanted->subject->pool, &ended, request, wanted->found);
    const run_output *terms = run_find_output(
        &ended, &(run_output){.kind = OUTPUT_RESULT, .name = RIFFLE_KEPT_TERMS_NAME, .type = TYPE_F64});
    kept_slot kept = {0};
    if (terms && ended.outcome == RUN_OK) {
        uint64_t size;
        FILE *file = object_open(wanted->subject->store, &terms->values, &size);
        kept.terms = need(malloc(size + 1));
        kept.count = fread(kept.terms, sizeof(double), size / sizeof(double), file);
        fclose(file);
        kept.is_chain = riffle_running_sum(kept.terms, kept.count, wanted->sum->type == TYPE_F32) ==
                        read_checked_value(&ended, wanted);
    }
    run_free(&ended);
    return kept;
}

/* Whether this configuration changes the order in which the terms join one running sum. */
static bool is_reordered_by(riffle_config config, const wanted_slot *wanted, const kept_slot *baseline,
                            bool is_always_chain)
{
    bool is_chain =
        (baseline->is_chain || is_always_chain) && !plan_obstacle(config, wanted->subject->baseline);
    bool has_moved = false;
    for (uint32_t index = 0; is_chain && index < TOKENS_TRIED; index++) {
        kept_slot other = keep_terms(
            wanted, plan_token(wanted->subject->options, config, index, wanted->subject->baseline), false);
        is_chain = baseline->terms && other.terms && (other.is_chain || is_always_chain);
        has_moved |= is_chain && (other.count != baseline->count ||
                                  memcmp(other.terms, baseline->terms, other.count * sizeof(double)) != 0);
        free(other.terms);
    }
    return is_chain && has_moved;
}

/* A kernel's terms are kept in another order than its atomics take, so their running sum tells nothing. That of
 * equal terms does. */
static bool is_chain_in_kernels(const wanted_slot *wanted)
{
    if (!(wanted->subject->baseline->saw & RIFFLE_SAW_CUDA))
        return false;
    kept_slot probe = keep_terms(wanted, wanted->subject->baseline->token, true);
    bool is_chain =
        probe.is_chain && probe.count > 0 && (float)probe.terms[probe.count - 1] == (float)RIFFLE_STAND_IN;
    free(probe.terms);
    return is_chain;
}

static const char *find_reach(bool *is_reachable, const wanted_slot *wanted, const kept_slot *baseline)
{
    bool in_kernels = is_chain_in_kernels(wanted);
    *is_reachable = is_reordered_by(RIFFLE_CONFIG_SCHEDULE, wanted, baseline, in_kernels);
    if (*is_reachable)
        return "threads add these terms to one sum as they come, so it can take any order in which they can "
               "come";
    if (is_reordered_by(RIFFLE_CONFIG_LOOP, wanted, baseline, in_kernels))
        return "one marked loop adds these terms: this binary keeps their order, and only a rewrite of the "
               "loop could take this one";
    if (baseline->is_chain || in_kernels)
        return "the program adds these terms in a fixed order, and cannot take this one";
    return "the program adds these terms in groups, as a reduction or a tree does, and cannot take this order";
}

static const char *why_unusable(const kept_slot *kept)
{
    if (kept->count == RIFFLE_MOST_KEPT_TERMS)
        return "it has over 33 million terms";
    if (kept->count == 0)
        return "its worst slot had no terms in another run";
    for (size_t i = 0; i < kept->count; i++)
        if (!isfinite(kept->terms[i]))
            return "a term is not finite";
    return NULL;
}

/* 17 digits give back the very double, and so the very float. */
static char *write_terms(sweep_store *store, const kept_slot *kept, size_t number)
{
    char *name = format_text("worst-orders/%zu.txt", number);
    SCOPED char *path = store_path(store, "%s", name), *text = NULL;
    size_t size;
    FILE *lines = need(open_memstream(&text, &size));
    for (size_t i = 0; i < kept->count; i++)
        fprintf(lines, "%.17g\n", kept->terms[i]);
    fclose(lines);
    store_write(store, path, need(text), size);
    return name;
}

static worst_order find_worst(const wanted_slot *wanted, size_t number)
{
    if (number >= MOST_SUMS)
        return (worst_order){.obstacle = copy_text("only the first 16 sums are searched")};
    if (!wanted->sum->is_plain)
        return (worst_order){.obstacle = copy_text("only real sums of floats or doubles are searched")};
    kept_slot kept = keep_terms(wanted, wanted->subject->baseline->token, false);
    worst_order worst = {.obstacle = copy_text(why_unusable(&kept))};
    if (!worst.obstacle) {
        worst.reach = copy_text(find_reach(&worst.is_reachable, wanted, &kept));
        worst.error = fabs(riffle_worst_order(kept.terms, kept.count, wanted->sum->type == TYPE_F32));
        worst.sum = riffle_running_sum(kept.terms, kept.count, wanted->sum->type == TYPE_F32);
        worst.file = write_terms(wanted->subject->store, &kept, number);
    }
    free(kept.terms);
    return worst;
}

void worst_order_store(sweep_subject *subject, const sweep_summary *summary, problem *found)
{
    worst_order_list all = {0};
    store_make_directory(subject->store, store_path(subject->store, "worst-orders"));
    FOR_EACH(sum, summary->sums) {
        worst_order worst = find_worst(&(wanted_slot){subject, found, sum}, all.count);
        LIST_ADD(all, worst);
    }
    if (!found->status)
        store_save_worst_orders(subject->store, &all);
    worst_order_list_free(&all);
}

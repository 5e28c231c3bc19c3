/* Orders for RIFFLE_FOR on the host, and the record of the run's longest marked loop on host or GPU. */
#include "interposer/preload/marks/marks.h"

#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/heap_watcher.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/rounding.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/usage.h"
#include "scheduler/tables.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { CACHED_SITES = 16 };

static _Atomic uint64_t longest;

uint32_t riffle_loops_want_ends;

/* Of the loop that changed the rounding direction: how many marked loops are open in it, itself included. */
static _Thread_local struct {
    uint32_t depth, before;
    uint64_t visits;
} rounded;

static riffle_order order_of(uint64_t trips, uint32_t line)
{
    if (riffle_heap_watcher)
        riffle_heap_watcher->loop_begin();
    const riffle_token *token = riffle_run_token();
    if (!riffle_token_varies(token, RIFFLE_SOURCE_LOOP))
        return riffle_order_make(NULL, RIFFLE_POLICY_IDENTITY, 0, trips);
    bool before = riffle_detector_look_away(true);
    riffle_order order = riffle_tables_order(riffle_loop_key(token->seed, trips, line), trips);
    riffle_detector_look_away(before);
    return order;
}

void riffle_loops_note(uint64_t summary)
{
    for (uint64_t known = longest; known < summary;)
        if (atomic_compare_exchange_weak(&longest, &known, summary))
            riffle_record_saw(RIFFLE_SAW_LOOP);
}

/* An inner loop begins too often to look its site up each time. */
static riffle_treatment treatment_of(uint32_t line, const char *file, const char *function)
{
    static _Thread_local struct {
        const char *file;
        uint64_t epoch;
        uint32_t line;
        riffle_treatment treatment;
    } cache[CACHED_SITES];
    __typeof__(*cache) *entry = &cache[line % CACHED_SITES];
    if (entry->file != file || entry->line != line || entry->epoch != riffle_run_epoch()) {
        uint64_t id = riffle_selection_name(RIFFLE_SITE_LOOP, file, line, function);
        riffle_selection_record((riffle_site){.id = id, .kind = RIFFLE_SITE_LOOP, .line = line}, file,
                                function);
        *entry = (__typeof__(*cache)){file, riffle_run_epoch(), line, riffle_selection_treatment(id)};
    }
    return entry->treatment;
}

riffle_order riffle_loops_order(uint64_t trips, uint32_t line, const char *file, const char *function)
{
    riffle_order order = order_of(trips, line);
    riffle_loops_note(riffle_loop_summary(trips, line));
    riffle_usage_note_line(RIFFLE_SITE_LOOP, file, line, function, trips < 2);
    if (!riffle_selection_get())
        return order;
    riffle_treatment treatment = treatment_of(line, file, function);
    if (rounded.depth > 0) {
        rounded.depth++;
    } else if (treatment >= RIFFLE_ROUND_UP) {
        riffle_loops_want_ends = true;
        rounded.depth = 1;
        rounded.before = riffle_rounding_begin(treatment, rounded.visits++);
    }
    return treatment == RIFFLE_AMPLIFY ? order : riffle_order_make(NULL, RIFFLE_POLICY_IDENTITY, 0, trips);
}

void riffle_loops_fill_order(int32_t *items, int64_t count)
{
    if (count < 2)
        return;
    riffle_order order = order_of((uint64_t)count, 0);
    riffle_loops_note(riffle_loop_summary((uint64_t)count, 0));
    if (riffle_selection_get()) {
        /* This function, the module's, and the program's. */
        void *frames[3];
        const char *caller = frames[backtrace(frames, 3) - 1];
        riffle_site site = {.kind = RIFFLE_SITE_LOOP, .place = riffle_place_of(caller - 1)};
        site.id = riffle_selection_name(RIFFLE_SITE_LOOP, site.place.path, (uint32_t)site.place.address, "");
        riffle_selection_record(site, site.place.path, "");
        if (riffle_selection_treatment(site.id) != RIFFLE_AMPLIFY)
            return;
    }
    for (int64_t position = 0; position < count; position++)
        items[position] = (int32_t)riffle_order_at(&order, (uint64_t)position) + 1;
}

_Static_assert(sizeof(riffle_order) <= sizeof((riffle_found_loop){0}.order),
               "a rewritten loop has no room for its order");

void riffle_loops_plan_found(riffle_found_loop *loop, const char *file, const char *function)
{
    riffle_order order = riffle_loops_order(loop->trips, loop->line, file, function);
    memcpy(loop->order, &order, sizeof order);
    loop->stage = order.policy == RIFFLE_POLICY_IDENTITY ? RIFFLE_FOUND_HELD : RIFFLE_FOUND_PERMUTED;
}

riffle_found_word riffle_loops_index_of_found(const riffle_found_word *words, riffle_found_word position)
{
    riffle_order order;
    memcpy(&order, words, sizeof order);
    return riffle_order_at(&order, position);
}

void riffle_loops_end(void)
{
    if (rounded.depth > 0 && --rounded.depth == 0)
        riffle_rounding_end(rounded.before);
}

void riffle_loops_record(void)
{
    uint64_t summary = atomic_exchange(&longest, 0), trips = summary >> RIFFLE_LOOP_LINE_BITS;
    if (trips == 0 || !riffle_run_varies(RIFFLE_SOURCE_LOOP))
        return;
    riffle_order order = order_of(trips, (uint32_t)summary);
    riffle_arrivals *trace = riffle_arrivals_open();
    for (uint64_t position = 0; position < trips && position < RIFFLE_LONGEST_ORDER; position++)
        riffle_arrivals_add(trace, riffle_order_at(&order, position));
    char site[64];
    snprintf(site, sizeof site,
             (uint32_t)summary ? "the longest marked loop, at line %" PRIu32 : "the longest riffle_order",
             (uint32_t)summary);
    riffle_arrivals_close(trace, RIFFLE_ORDER_LOOP, site);
}

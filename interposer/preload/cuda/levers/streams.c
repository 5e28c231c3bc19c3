/* Streams are numbered as they first get work, and the token says whose turn it is. Before work in that stream
 * goes a gate: a kernel that ends a fixed time after the host gave it. So the stream lags by that much, however
 * many gates it has, and a program that keeps the GPU busy loses no time. */
#include "interposer/preload/cuda/levers/streams.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/clock/clock.h"
#include "interposer/preload/cuda/levers/call_stacks.h"
#include "interposer/preload/cuda/levers/own_kernels.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Longer than Python takes from one operation to the next, and than most kernels take. */
#define LAG_NANOSECONDS INT64_C(5000000)

/* The first launches of a kernel in a stream get a gate, and the nth with a chance of this over n. So a program
 * that waits for several streams a million times is delayed by seconds. */
enum { GATED_AT_FIRST = 16 };

typedef struct {
    uint64_t id, epoch; /* ordered by the first */
    uint32_t number;
} known_stream;

static void *streams;
static riffle_run_counter stream_count;
static _Atomic uint64_t last_serial;
static riffle_gate_words *_Atomic last_words;
static _Atomic int64_t last_other_work = -LAG_NANOSECONDS;

static uint32_t number_of(uint64_t id)
{
    known_stream **found = riffle_record_need(tsearch(&id, &streams, riffle_compare_site_ids));
    if (*found == (void *)&id)
        *found = memcpy(riffle_record_need(calloc(1, sizeof **found)), &id, sizeof id);
    known_stream *stream = *found;
    if (stream->epoch != riffle_run_epoch()) {
        *stream = (known_stream){id, riffle_run_epoch(), (uint32_t)riffle_run_count(&stream_count)};
        if (stream->number < RIFFLE_MOST_STREAM_TURNS)
            riffle_record_write(RIFFLE_CHUNK_STREAMS, stream->number + 1, "", NULL, 0);
    }
    return stream->number;
}

static bool has_turn(uint32_t number)
{
    const riffle_token *token = riffle_run_token();
    const char *parts = token->stream_turns ? getenv("RIFFLE_AMPLIFY") : NULL;
    return token->stream_turns && riffle_run_varies(RIFFLE_SOURCE_SCHEDULE) &&
           number % token->stream_turns + 1 == token->stream_turn && (!parts || strstr(parts, "streams"));
}

/* For blame, the work that one line gives one stream is a site. */
static bool is_selected(uint64_t work, uint32_t number, const char *name)
{
    if (!riffle_selection_get())
        return true;
    const riffle_call_stack *stack = riffle_call_stack_find();
    riffle_site site = {riffle_mix(work, stack->id), RIFFLE_SITE_STREAM, .caller = number};
    if (riffle_sites_visit(site.id) == 0)
        riffle_call_stack_record(stack, RIFFLE_CHUNK_SITE, name, &site, sizeof site);
    return riffle_selection_treatment(site.id) == RIFFLE_AMPLIFY;
}

static bool is_gated(uint32_t number, const char *name)
{
    uint64_t work = riffle_mix_text(riffle_mix(RIFFLE_SITE_STREAM, number), name),
             earlier = riffle_sites_visit(work);
    return riffle_mix(riffle_mix(riffle_run_token()->seed, work), earlier) % (earlier + 1) < GATED_AT_FIRST &&
           is_selected(work, number, name);
}

static void add_gate(const riffle_own_kernels *own, void *stream)
{
    uint32_t mode = riffle_own_work_begin();
    uint64_t words = own->mapped_words, serial = ++last_serial;
    int64_t now = riffle_clock_real_now(), lag = LAG_NANOSECONDS;
    last_words = own->words;
    riffle_driver.cuLaunchKernelEx(&(driver_config){.shape = {{1, 1, 1}, {1, 1, 1}, 0}, .stream = stream},
                                   own->gate, (void *[]){&words, &now, &lag, &serial}, NULL);
    riffle_own_work_end(mode);
}

riffle_holding riffle_streams_note_work(void *stream, const char *name)
{
    uint32_t capture = 0;
    uint64_t id;
    if (!riffle_driver_is_usable() || riffle_run_token()->is_r1 ||
        riffle_driver.cuStreamIsCapturing(stream, &capture) != 0 || capture != 0 ||
        riffle_driver.cuStreamGetId(stream, &id) != 0)
        return RIFFLE_NEVER_HELD;
    uint32_t mode = riffle_own_work_begin();
    const riffle_own_kernels *own = riffle_own_kernels_find();
    bool can_hold = own && own->gate;
    uint32_t number = can_hold ? number_of(id) : 0;
    riffle_own_work_end(mode);
    if (!can_hold)
        return RIFFLE_NEVER_HELD;
    if (!has_turn(number)) {
        last_other_work = riffle_clock_real_now();
    } else if (is_gated(number, name)) {
        add_gate(own, stream);
        return RIFFLE_HELD_NOW;
    }
    return RIFFLE_HELD_IN_ITS_TURN;
}

/* The host has had its chance to come too early, so only another stream still could. */
void riffle_streams_note_wait(void)
{
    riffle_gate_words *words = last_words;
    if (words && riffle_clock_real_now() - last_other_work >= LAG_NANOSECONDS)
        words->released = last_serial;
}

/* What a thread does when it is sampled or traced, and when that shows it to spin. */
#include "scheduler/serial/spinning.h"

#include "scheduler/serial/baton.h"

enum {
    /* Instructions, of which each takes microseconds to trace. A loop on a flag is shorter. */
    GLANCE = 12,
    /* A thread that has left a spin may soon be in the next, and on a busy machine the watchdog is slow to
     * come. So it samples itself a few times, ever later. */
    FIRST_ALARM_NANOSECONDS = 10000,
    LAST_ALARM_NANOSECONDS = 640000,
    /* A spin that cannot be traced, such as one with a system call, is believed after this many samples. */
    REPEATS_WITHOUT_PROOF = 16,
    /* A yield from such a spin takes at least this long. */
    UNTRACED_SPIN_NANOSECONDS = 100000,
    /* A spin may read more than riffle can tell, so after this long it goes round once more. */
    TRACED_SPIN_NANOSECONDS = 1000000
};

void (*riffle_core_on_spin)(void);

static bool may_stop_at(const ucontext_t *context)
{
    const void *code = (void *)context->uc_mcontext.gregs[REG_RIP]; /* NOLINT(performance-no-int-to-ptr) */
    return !riffle_settings.must_not_stop_in || !riffle_settings.must_not_stop_in(code);
}

static void begin_yield(riffle_thread *self, bool replays)
{
    riffle_core_enter();
    self->baton->spins++;
    if (riffle_core_on_spin)
        riffle_core_on_spin();
    if (!replays && riffle_settings.on_overlap && riffle_choose_has_rival(self))
        riffle_settings.on_overlap();
}

static void yield_from_spin(riffle_thread *self, bool replays)
{
    begin_yield(self, replays);
    riffle_core_yield_for(UNTRACED_SPIN_NANOSECONDS);
    riffle_core_leave();
}

typedef struct {
    const riffle_spin_trace *trace;
    uint64_t values[RIFFLE_MOST_POLLED_WORDS];
} polled_words;

/* The rest of a word may be no object's. */
__attribute__((no_sanitize_address)) static uint64_t read_word(const riffle_spin_trace *trace, uint32_t index)
{
    return *trace->words[index];
}

static bool has_changed(const void *argument)
{
    const polled_words *polled = argument;
    for (uint32_t i = 0; i < polled->trace->word_count; i++)
        if (read_word(polled->trace, i) != polled->values[i])
            return true;
    return false;
}

static void wait_for_change(riffle_thread *self, const ucontext_t *context)
{
    riffle_spin_trace *trace = &self->trace;
    uint32_t limit = trace->limit;
    begin_yield(self, !trace->counts);
    polled_words polled = {trace, {0}};
    for (uint32_t i = 0; i < trace->word_count; i++)
        polled.values[i] = read_word(trace, i);
    riffle_block_end end = riffle_core_block(&(riffle_block){.holds = has_changed,
                                                             .argument = &polled,
                                                             .what = "in a spin",
                                                             .span = TRACED_SPIN_NANOSECONDS,
                                                             .goes_last = true});
    trace->limit = limit;
    trace->has_news = end == RIFFLE_BLOCK_OPENED && trace->period <= GLANCE;
    trace->word_count = 0;
    riffle_spin_note_read(trace, riffle_instruction_at(context).reads);
    riffle_core_leave();
}

void riffle_core_yield_if_spinning(const ucontext_t *context)
{
    riffle_thread *self = riffle_self;
    /* Unlike two signals, two such calls always have work between them. */
    if (riffle_core_has_company() &&
        (riffle_spin_repeats(&self->history, context, self->stack_top) || self->history.standstills > 0))
        yield_from_spin(self, true);
}

static bool is_power_of_two(uint64_t count)
{
    return (count & (count - 1)) == 0;
}

static void begin_trace(riffle_spin_trace *trace, uint32_t limit)
{
    trace->length = trace->period = 0;
    trace->limit = limit;
    trace->has_news = false;
}

void riffle_spinning_cancel_alarm(riffle_thread *self)
{
    if (self->has_alarm) {
        self->has_alarm = false;
        riffle_bare_call(SYS_timer_delete, self->alarm, 0, 0, 0);
    }
}

static void set_alarm(riffle_thread *self, int64_t span)
{
    riffle_spinning_cancel_alarm(self);
    self->alarm_span = span <= LAST_ALARM_NANOSECONDS ? span : 0;
    if (self->alarm_span && riffle_settings.set_alarm && (self->alarm = riffle_settings.set_alarm(span)) >= 0)
        self->has_alarm = true;
}

bool riffle_core_trace(const ucontext_t *context)
{
    riffle_thread *self = riffle_self;
    if (!self || self->state != RIFFLE_THREAD_IN_PROGRAM)
        return false;
    self->baton->entries++; /* so that the watchdog leaves it alone */
    riffle_spin_trace *trace = &self->trace;
    riffle_trace_finding finding = riffle_spin_follow(trace, context, self->stack_top, may_stop_at(context));
    if (finding == RIFFLE_TRACE_SHOWS_SPIN)
        wait_for_change(self, context);
    else if (finding == RIFFLE_TRACE_SHOWS_WORK)
        set_alarm(self, trace->has_news ? FIRST_ALARM_NANOSECONDS : 4 * self->alarm_span);
    return finding != RIFFLE_TRACE_SHOWS_WORK;
}

/* Only the holder may look at the others. */
static bool is_alone(riffle_thread *self)
{
    riffle_thread_state expected = RIFFLE_THREAD_IN_PROGRAM;
    if (!atomic_compare_exchange_strong(&self->state, &expected, RIFFLE_THREAD_IN_CORE))
        return true;
    self->sampling.is_alone = !riffle_choose_has_rival(self);
    self->state = RIFFLE_THREAD_IN_PROGRAM;
    return self->sampling.is_alone;
}

bool riffle_core_sample(const ucontext_t *context, bool can_trace)
{
    riffle_thread *self = riffle_self;
    if (!self)
        return false;
    self->sampling.is_due = false;
    riffle_spinning_cancel_alarm(self);
    if (!context || is_alone(self))
        return false;
    self->sampling.is_in_library = !may_stop_at(context);
    riffle_spin_history *history = &self->history;
    if (history->taken++ == 0)
        history->repeats = history->repeats_in_a_row = 0;
    bool repeats = riffle_spin_repeats(history, context, self->stack_top);
    history->repeats += repeats;
    history->repeats_in_a_row = repeats ? history->repeats_in_a_row + 1 : 0;
    if (history->repeats_in_a_row >= REPEATS_WITHOUT_PROOF && !self->sampling.is_in_library) {
        yield_from_spin(self, false);
        return false;
    }
    /* Ever more seldom in a long computation. */
    bool traces_far = repeats && (is_power_of_two(history->repeats) || history->repeats_in_a_row == 4);
    if (!can_trace || !(traces_far || self->alarm_span || is_power_of_two(history->taken)))
        return false;
    begin_trace(&self->trace, traces_far ? RIFFLE_LONGEST_TRACE / 2 : GLANCE);
    return riffle_core_trace(context);
}

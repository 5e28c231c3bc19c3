#include "interposer/preload/openmp/worksharing.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/usage.h"
#include "scheduler/tables.h"

#include <stdlib.h>
#include <string.h>

uint64_t riffle_worksharing_unsigned_trips(bool is_upward, uint64_t from, uint64_t to, uint64_t step)
{
    if (is_upward)
        return from < to ? (to - from - 1) / step + 1 : 0;
    return from > to ? (from - to - 1) / -step + 1 : 0;
}

static riffle_loop_schedule settle_schedule(const riffle_member *self, const riffle_loop_plan *plan)
{
    riffle_loop_schedule schedule = plan->schedule;
    if (schedule.kind == RIFFLE_SCHEDULE_RUNTIME)
        schedule = self->settings.schedule;
    schedule.is_monotonic |= plan->schedule.is_monotonic || plan->is_ordered || self->doacross;
    if (schedule.kind == RIFFLE_SCHEDULE_AUTO)
        schedule = (riffle_loop_schedule){RIFFLE_SCHEDULE_STATIC, 0, true};
    if (schedule.kind != RIFFLE_SCHEDULE_STATIC && schedule.chunk == 0)
        schedule.chunk = 1;
    /* As in LLVM's runtime, the chunk size then counts vectors. */
    if (plan->vector_length && schedule.chunk == 0)
        schedule.chunk = (plan->trips / plan->vector_length + self->team->size) / self->team->size;
    if (plan->vector_length)
        schedule.chunk *= plan->vector_length;
    return schedule;
}

static riffle_worksharing *create(const riffle_member *self, const riffle_loop_plan *plan)
{
    riffle_worksharing *work = riffle_record_need(calloc(1, sizeof *work + plan->scratch_size));
    work->plan = *plan;
    work->plan.schedule = settle_schedule(self, plan);
    const riffle_loop_schedule *schedule = &work->plan.schedule;
    if (plan->trips > 0)
        work->chunk_count = schedule->chunk ? (plan->trips - 1) / schedule->chunk + 1 : self->team->size;

    riffle_shuffle shuffle = riffle_team_shuffle(self->team);
    uint64_t early = work->chunk_count ? work->chunk_count - 1 : 0;
    bool is_shuffled = schedule->kind == RIFFLE_SCHEDULE_DYNAMIC && !schedule->is_monotonic &&
                       shuffle.policy != RIFFLE_POLICY_IDENTITY && self->team->size > 1;
    work->early_chunks = is_shuffled ? riffle_tables_order(riffle_mix(shuffle.seed, shuffle.stream), early)
                                     : riffle_order_make(NULL, RIFFLE_POLICY_IDENTITY, 0, early);
    work->trace = self->worksharings_met == 0 ? self->team->region.chunks : NULL;
    return work;
}

/* Finds or makes the team's next construct. */
static riffle_worksharing *join(riffle_member *self, const riffle_loop_plan *plan)
{
    /* After nowait a member may be several constructs ahead. */
    riffle_worksharing **link = &self->team->first_worksharing;
    for (uint64_t passed = self->team->worksharings_freed; passed < self->worksharings_met; passed++)
        link = &(*link)->next;
    if (!*link)
        *link = create(self, plan);
    self->worksharings_met++;
    return *link;
}

/* `joined` may be NULL, and is so afterwards. */
static void leave(riffle_team *team, riffle_worksharing **joined)
{
    if (!*joined)
        return;
    (*joined)->members_done++;
    *joined = NULL;
    for (riffle_worksharing *work; (work = team->first_worksharing) && work->members_done == team->size;
         free(work)) {
        team->first_worksharing = work->next;
        team->worksharings_freed++;
    }
}

void *riffle_worksharing_begin(riffle_member *self, const riffle_loop_plan *plan)
{
    self->worksharing = join(self, plan);
    self->chunks_taken = 0;
    return self->worksharing->scratch;
}

typedef struct {
    uint64_t number, first, trips;
} chunk;

static chunk numbered_chunk(const riffle_worksharing *work, uint64_t number)
{
    if (number >= work->chunk_count)
        return (chunk){0, 0, 0};
    uint64_t size = work->plan.schedule.chunk, first = number * size, left = work->plan.trips - first;
    return (chunk){number, first, size < left ? size : left};
}

/* The split that gcc inlines, so that loops which it hands to the runtime get the same assignment. */
static chunk deal_static(const riffle_worksharing *work, const riffle_member *self)
{
    uint64_t size = self->team->size, number = self->number;
    if (work->plan.schedule.chunk)
        return numbered_chunk(work, self->chunks_taken * size + number);
    uint64_t share = work->plan.trips / size, extra = work->plan.trips % size;
    uint64_t trips = self->chunks_taken ? 0 : share + (number < extra);
    return (chunk){number, number * share + (number < extra ? number : extra), trips};
}

static chunk deal_guided(riffle_worksharing *work, uint64_t team_size)
{
    uint64_t first = work->iterations_dealt, left = work->plan.trips - first;
    uint64_t trips = left / team_size + (left % team_size != 0);
    if (trips < work->plan.schedule.chunk)
        trips = work->plan.schedule.chunk;
    if (work->plan.vector_length)
        trips += (work->plan.vector_length - trips % work->plan.vector_length) % work->plan.vector_length;
    trips = trips < left ? trips : left;
    work->iterations_dealt += trips;
    return (chunk){work->chunks_dealt++, first, trips};
}

static chunk deal(riffle_worksharing *work, const riffle_member *self)
{
    if (work->plan.schedule.kind == RIFFLE_SCHEDULE_STATIC)
        return deal_static(work, self);
    if (work->plan.schedule.kind != RIFFLE_SCHEDULE_DYNAMIC)
        return deal_guided(work, self->team->size);
    uint64_t place = work->chunks_dealt++;
    return numbered_chunk(work,
                          place < work->early_chunks.n ? riffle_order_at(&work->early_chunks, place) : place);
}

void riffle_worksharing_await_turn(riffle_member *self)
{
    if (!self->worksharing || !self->worksharing->plan.is_ordered)
        return;
    riffle_core_wait(&self->worksharing->ordered_turn, (uint32_t)self->current_chunk,
                     "to enter an ordered block");
    riffle_detector_acquire(&self->worksharing->ordered_turn);
}

void riffle_worksharing_note(const riffle_member *self, const riffle_loop_plan *plan)
{
    if (self->team->size > 1)
        riffle_usage_note_chunks((void *)self->team->region.body, plan->call,
                                 plan->trips > 1 && plan->trips > plan->schedule.chunk);
}

bool riffle_worksharing_next(riffle_member *self, uint64_t *first, uint64_t *end)
{
    riffle_worksharing *work = self->worksharing;
    if (work->plan.is_ordered && self->chunks_taken > 0) {
        riffle_worksharing_await_turn(self);
        riffle_detector_release(&work->ordered_turn);
        work->ordered_turn++;
    }
    if (self->chunks_taken == 0)
        riffle_worksharing_note(self, &work->plan);
    riffle_core_offer();
    chunk dealt = deal(work, self);
    if (dealt.trips == 0)
        return false;
    riffle_arrivals_add(work->trace, dealt.first);
    self->chunks_taken++;
    self->current_chunk = dealt.number;
    *first = work->plan.first + work->plan.step * dealt.first;
    *end = *first + work->plan.step * dealt.trips;
    riffle_team_note_win(self, RIFFLE_WIN_CHUNK);
    return true;
}

void riffle_worksharing_end(riffle_member *self)
{
    leave(self->team, &self->worksharing);
}

/* A flag for each iteration follows. */
typedef struct {
    uint32_t rank;
    riffle_doacross_dimension dimensions[];
} iteration_space;

void riffle_doacross_begin(riffle_member *self, const riffle_doacross_dimension *dimensions, uint32_t rank)
{
    size_t iterations = 1;
    for (uint32_t i = 0; i < rank; i++)
        iterations *= dimensions[i].count;
    self->doacross = join(self, &(riffle_loop_plan){.scratch_size = sizeof(iteration_space) +
                                                                    rank * sizeof *dimensions + iterations});
    iteration_space *space = (void *)self->doacross->scratch;
    memcpy(space->dimensions, dimensions, rank * sizeof *dimensions);
    space->rank = rank;
}

uint32_t riffle_doacross_rank(const riffle_member *self)
{
    const iteration_space *space = (void *)self->doacross->scratch;
    return space->rank;
}

static bool *flag_of(const riffle_member *self, const int64_t *iteration)
{
    iteration_space *space = (void *)self->doacross->scratch;
    uint64_t flat = 0;
    for (uint32_t i = 0; i < space->rank; i++) {
        const riffle_doacross_dimension *dimension = &space->dimensions[i];
        int64_t offset = iteration[i] - dimension->first;
        uint64_t place = (uint64_t)(offset / dimension->step);
        if (offset % dimension->step != 0 || place >= dimension->count)
            return NULL;
        flat = flat * dimension->count + place;
    }
    return (bool *)&space->dimensions[space->rank] + flat;
}

static bool is_set(const void *flag)
{
    return *(const bool *)flag;
}

void riffle_doacross_post(const int64_t *iteration)
{
    RIFFLE_IN_CORE;
    bool *flag = flag_of(self, iteration);
    if (flag) {
        riffle_detector_release(flag);
        *flag = true;
    }
    riffle_core_offer();
}
RIFFLE_ALIASES(riffle_doacross_post, GOMP_doacross_post, GOMP_doacross_ull_post)

void riffle_doacross_wait(const int64_t *iteration)
{
    RIFFLE_IN_CORE;
    const bool *flag = flag_of(self, iteration);
    if (flag) {
        riffle_core_wait_until(is_set, flag, "for an earlier iteration");
        riffle_detector_acquire(flag);
    }
}

void riffle_doacross_end(riffle_member *self)
{
    leave(self->team, &self->doacross);
}

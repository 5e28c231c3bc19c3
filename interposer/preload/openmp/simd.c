/* Finds races between the lanes of an `omp simd` loop, in a `riffle cc --races` build. Each trip says what it
 * is about to touch. Lanes make each access together, so an earlier trip's access comes too late if it stands
 * after a later trip's in the loop's body. OpenMP keeps the other order, which it calls a lexically forward
 * dependence. */
#include "interposer/preload/openmp/team.h"

#include "interposer/abi/found_loops.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/own_lock.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/run.h"

/* No processor runs more trips side by side: 64 bytes fill the widest register of x86-64. */
enum { MOST_LANES = 64, REMEMBERED_BITS = 12, REPORTED_PAIRS = 256 };

typedef struct {
    uint64_t trip;
    uint32_t place_in_body;
    riffle_simd_access access;
} past_access;

static struct {
    riffle_own_lock lock;
    const void *loop, *thread; /* of the latest trip */
    uint64_t trips;
    past_access latest[1 << REMEMBERED_BITS][2]; /* for a hash of the address: a read and a write */
    uint64_t reported[REPORTED_PAIRS];
} history;

static riffle_access describe(const riffle_simd_access *made, const void *loop)
{
    return (riffle_access){.place = riffle_place_of((const char *)loop - 1),
                           .line = made->line,
                           .size = made->size,
                           .writes = made->writes};
}

static void report(const riffle_simd_access *earlier, const riffle_simd_access *later, const void *loop)
{
    uint64_t pair = riffle_mix(riffle_mix((uintptr_t)loop, riffle_run_epoch()),
                               (uint64_t)earlier->line << 32 | later->line);
    if (history.reported[pair % REPORTED_PAIRS] == pair)
        return;
    history.reported[pair % REPORTED_PAIRS] = pair;
    riffle_race race = {.accesses = {describe(earlier, loop), describe(later, loop)}};
    riffle_switches_find_site(&race);
    riffle_record_write(RIFFLE_CHUNK_RACE, 0, "", &race, sizeof race);
}

/* Where lanes store to one place at once, the last of them wins, as its trip would. */
static bool comes_too_late(const past_access *past, const past_access *now, uint64_t lanes)
{
    return past->access.address == now->access.address && past->trip != now->trip &&
           now->trip - past->trip < lanes && (past->access.writes || now->access.writes) &&
           (past->place_in_body > now->place_in_body ||
            (past->place_in_body == now->place_in_body && now->access.reads));
}

static past_access *latest_at(uint64_t address)
{
    return history.latest[address * UINT64_C(0x9E3779B97F4A7C15) >> (64 - REMEMBERED_BITS)];
}

static void check_trip(const riffle_simd_access *accesses, uint32_t count, uint64_t safe_length, uint32_t flags)
{
    static _Thread_local char thread;
    const void *loop = __builtin_return_address(0);
    riffle_run_token();
    riffle_own_lock_take(&history.lock);
    bool goes_on = !(flags & RIFFLE_SIMD_FIRST_TRIP) && history.loop == loop && history.thread == &thread;
    history.trips += goes_on ? 1 : MOST_LANES;
    history.loop = loop;
    history.thread = &thread;
    uint64_t lanes = safe_length > 0 && safe_length < MOST_LANES ? safe_length : MOST_LANES;
    for (uint32_t i = 0; i < count; i++) {
        const past_access now = {history.trips, i, accesses[i]}, *past = latest_at(accesses[i].address);
        for (uint32_t writes = 0; writes < 2; writes++)
            if (comes_too_late(&past[writes], &now, lanes))
                report(&past[writes].access, &accesses[i], loop);
    }
    for (uint32_t i = 0; i < count; i++)
        latest_at(accesses[i].address)[accesses[i].writes != 0] = (past_access){history.trips, i, accesses[i]};
    riffle_own_lock_release(&history.lock);
    if (!(flags & RIFFLE_SIMD_FIRST_TRIP) && flags & RIFFLE_SIMD_WHOLE)
        riffle_record_saw(RIFFLE_SAW_SIMD);
}

RIFFLE_EXPORT const riffle_simd_runtime riffle_simd_runtime_1 = {check_trip};

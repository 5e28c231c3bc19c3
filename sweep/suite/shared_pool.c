#include "sweep/suite/shared_pool.h"

#include "interposer/abi/view_format.h"
#include "sweep/execute/capacity.h"
#include "sweep/execute/execute.h"
#include "sweep/execute/process.h"
#include "sweep/suite/expectation.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only the holder of the turnstile takes places, so a run that needs many is not starved by those that need
 * one.
 */
enum { TURNSTILE, FIRST_PLACE, FIRST_RESOURCE = 1 << 16, RESOURCES = 1 << 30 };

#define SHORTEST_PAUSE 0.0005
#define LONGEST_PAUSE 0.05

bool shared_pool_open(shared_pool *pool, uint32_t places, problem *found)
{
    *pool = (shared_pool){memfd_create("pool", MFD_CLOEXEC), places};
    return pool->file >= 0 || problem_set(found, "cannot make the pool of runs: %s", strerror(errno));
}

void shared_pool_close(shared_pool *pool)
{
    close(pool->file);
}

/* A length of 0 means all the rest. */
static bool set_lock(int file, int32_t command, int16_t type, uint64_t start, off_t length)
{
    return fcntl(file, command, &(struct flock){.l_type = type, .l_start = (off_t)start, .l_len = length}) == 0;
}

static void add_resource(key_list *resources, const char *kind, const char *name)
{
    LIST_ADD(*resources, FIRST_RESOURCE + riffle_mix(riffle_view_key(kind), riffle_view_key(name)) % RESOURCES);
}

/* In one order, so that no two runs wait for each other. */
static bool take_resources(int file, const pool_member *member, const run_try *try)
{
    SCOPED key_list resources = {0};
    FOR_EACH(name, test_property_values(member->test, "RESOURCE_LOCK"))
        add_resource(&resources, "RESOURCE_LOCK", *name);
    if (member->profile->saw & RIFFLE_SAW_CUDA) {
        const char *gpus = try->gpus ?: getenv("CUDA_VISIBLE_DEVICES") ?: "0";
        SCOPED char *first = format_text("%.*s", (int32_t)strcspn(gpus, ","), gpus);
        add_resource(&resources, "GPU", first);
    }
    if (resources.count > 1)
        qsort(resources.items, resources.count, sizeof *resources.items, riffle_compare_site_ids);
    return !LIST_FIND(each, resources, !set_lock(file, F_OFD_SETLKW, F_WRLCK, *each, 1));
}

/* The first run of another test may want the same port, and nobody knows that before it has run. */
static uint32_t places_needed(const pool_member *member, const run_request *request)
{
    const test_profile *profile = member->profile;
    uint32_t all = member->pool->places, ranks = request->tokens[0].ranks ?: profile->ranks ?: 1;
    if (test_property_value(member->test, "RUN_SERIAL") || profile->saw & RIFFLE_SAW_SHARED_NAME ||
        (request->goes_alone && member->has_doubts))
        return all;
    /* Most tests are small, and asking for the free memory takes longer than their runs. */
    enum { SMALL = 128 << 20 };
    double for_memory =
        profile->peak_memory > SMALL ? (double)all / capacity_in_memory(profile->peak_memory * ranks) : 1;
    return (uint32_t)fmin(all, fmax(ranks, floor(for_memory)));
}

/* A plain run's real threads would like a core each, but not so much as to wait long for a run that hangs. */
static bool take_places(int file, const pool_member *member, const run_try *try, problem *found)
{
    const run_request *request = &try->request;
    uint32_t all = member->pool->places, needed = places_needed(member, request), wanted = needed, taken = 0;
    if (request->tokens[0].config == RIFFLE_CONFIG_REPEAT && request->goes_alone)
        wanted = (uint32_t)fmin(all, capacity_plain_team());
    SCOPED bool *is_taken = need(calloc(all, sizeof *is_taken));
    double began = monotonic_seconds(), last_wish = began + 2 * member->profile->seconds;
    while (process_check_interruption(found) &&
           (!*try->is_cancelled || problem_set(found, "the run was cancelled"))) {
        for (uint32_t place = 0; place < all && (taken < needed || taken < wanted); place++)
            if (!is_taken[place] &&
                (is_taken[place] = set_lock(file, F_OFD_SETLK, F_WRLCK, FIRST_PLACE + place, 1)))
                taken++;
        if (taken >= needed && (taken >= wanted || monotonic_seconds() > last_wish))
            return true;
        /* A long wait may as well be a twentieth longer. */
        usleep((useconds_t)(1e6 * fmin(LONGEST_PAUSE, SHORTEST_PAUSE + (monotonic_seconds() - began) / 20)));
    }
    return false;
}

static bool enter(int file, const pool_member *member, const run_try *try, problem *found)
{
    if (file < 0 || !take_resources(file, member, try) || !set_lock(file, F_OFD_SETLKW, F_WRLCK, TURNSTILE, 1))
        return problem_set(found, "cannot join the pool of runs: %s", strerror(errno));
    bool has_places = take_places(file, member, try, found);
    set_lock(file, F_OFD_SETLK, F_UNLCK, TURNSTILE, 1);
    return has_places;
}

bool shared_pool_execute(run_result *last, const run_try *try, problem *found)
{
    pool_member *member = try->context;
    /* Locks belong to an open file, so each try opens its own. */
    SCOPED char *path = format_text("/proc/self/fd/%d", member->pool->file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    run_try limited = *try;
    limited.timeout = try->timeout > 0 ? try->timeout : member->timeout;
    bool has_run = enter(file, member, try, found) && execute(last, &limited, found);
    set_lock(file, F_OFD_SETLK, F_UNLCK, 0, 0);
    close(file);
    if (!has_run)
        return false;
    if (!try->request.may_fail && (last->run.outcome == RUN_TIMED_OUT || last->run.outcome == RUN_KILLED))
        member->has_doubts = true;
    sweep_store *store = ((program_launcher *)try->request.program->launcher)->store;
    expectation_judge(last, member->test, store);
    return store_check(store, found);
}

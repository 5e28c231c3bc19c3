/* Correct uses of target, teams, detached tasks and allocators. Each checks what OpenMP guarantees. */
#include "cases.h"

#include <omp.h>
#include <pthread.h>
#include <stdint.h>

enum { N = 100 };

static void leagues(void)
{
    int hits[N] = {0}, owners[N], sum = 0, last = -1, size = 0;
#pragma omp target teams distribute parallel for map(hits, sum, last) reduction(+ : sum) lastprivate(last) \
    num_threads(2)
    for (int i = 0; i < N; i++)
        hits[i]++, sum += i, last = i;
    REQUIRE(sum == N * (N - 1) / 2 && last == N - 1);
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp distribute dist_schedule(static, 7)
    for (int i = 0; i < N; i++) {
        owners[i] = omp_get_team_num();
        if (i % 49 == 0) {
#pragma omp parallel
            REQUIRE(omp_get_num_threads() <= 2 && omp_get_level() == 1 && omp_get_team_num() == owners[i]);
        }
        if (i == 0)
            size = omp_get_num_teams();
    }
    for (int i = 0; i < N; i++)
        REQUIRE(hits[i] == 1 && owners[i] == i / 7 % size);
    REQUIRE(omp_get_num_teams() == 1 && omp_get_team_num() == 0 && omp_get_thread_limit() > 2);
}

static void *fulfil(void *event)
{
    omp_fulfill_event(*(omp_event_handle_t *)event);
    return NULL;
}

static void targets_and_events(void)
{
    int chain = 0, copied[2] = {1, 2};
    for (int i = 0; i < 4; i++) {
#pragma omp target nowait depend(inout : chain) map(chain) firstprivate(copied)
        chain = 10 * chain + copied[0]++;
        copied[0]++;
    }
#ifdef __clang__ /* With no device to build for, it drops an update, and its dependences too. */
#pragma omp taskwait
#else
#pragma omp target update from(chain) depend(in : chain)
#endif
    REQUIRE(chain == 1234 && copied[0] == 5);
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        omp_event_handle_t event;
        pthread_t other;
        static int value;
        int seen = 0;
#pragma omp task detach(event) depend(out : value) shared(chain)
        chain = 0;
#pragma omp task depend(in : value) shared(value, seen)
        seen = value;
        value = 7;
        pthread_create(&other, NULL, fulfil, &event);
#pragma omp taskwait
        REQUIRE(seen == 7 && chain == 0);
        pthread_join(other, NULL);
    }
}

static void pools(void)
{
    omp_alloctrait_t strict[] = {
        {omp_atk_pool_size, 4096}, {omp_atk_alignment, 128}, {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t pool = omp_init_allocator(omp_default_mem_space, 3, strict);
    omp_alloctrait_t chained[] = {
        {omp_atk_pool_size, 512}, {omp_atk_fallback, omp_atv_allocator_fb}, {omp_atk_fb_data, pool}};
    omp_allocator_handle_t small = omp_init_allocator(omp_default_mem_space, 3, chained);
    omp_set_default_allocator(small);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        char *first = omp_alloc(3000, omp_null_allocator);
        REQUIRE(first && (uintptr_t)first % 128 == 0 && !omp_alloc(3000, pool));
        *first = 'x';
        first = omp_realloc(first, 100, omp_default_mem_alloc, pool);
        char *second = omp_calloc(1000, 3, pool);
        REQUIRE(*first == 'x' && second && second[2999] == 0 && omp_get_default_allocator() == small);
        omp_free(first, omp_default_mem_alloc);
        omp_free(second, pool);
    }
    omp_destroy_allocator(small);
    omp_destroy_allocator(pool);
}

int main(int count, char **arguments)
{
    puts("every check that follows exits on failure");
    RUN_IF_NAMED(leagues);
    RUN_IF_NAMED(targets_and_events);
    RUN_IF_NAMED(pools);
    return 8;
}

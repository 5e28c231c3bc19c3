/* faults CASE: programs for the stand-in's device, each with one way of changing its answer, or with none. */
#include "tests/interposer/preload/cuda/levers/stand_in.h"

#include "scheduler/philox.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

enum { N = 1000 };

static void *module;
static float *terms, *total;

/* The order that the device takes by itself. */
static uint32_t chance(void)
{
    return (uint32_t)(riffle_mix(__rdtsc(), 0) % N);
}

static void fill(void *values, void *unused, void *unused_too, uint32_t blocks)
{
    stand_in_take_crowd();
    for (uint32_t i = 0; i < N; i++)
        ((float *)values)[i] = 1.0F / (float)(i + 1);
}

static void add_by_blocks(void *values, void *sum, void *unused, uint32_t blocks)
{
    *(float *)sum = 0;
    for (uint32_t block = 0; block < blocks; block++)
        for (uint32_t i = block; i < N; i += blocks)
            *(float *)sum += ((float *)values)[i];
}

static void add_by_chance(void *values, void *sums, void *unused, uint32_t blocks)
{
    for (uint32_t sum = 0; sum < 8; sum++)
        for (uint32_t i = 0, start = chance(); i < N; i++)
            ((float *)sums)[sum] += ((float *)values)[(start + i) % N];
}

/* Launched again and again on an idle device, it keeps the order that it first took. */
static void add_by_habit(void *values, void *sums, void *unused, uint32_t blocks)
{
    static uint32_t habit;
    habit = habit ? habit : 1 + chance();
    uint32_t start = stand_in_take_crowd() ? chance() : habit;
    for (uint32_t sum = 0; sum < 8; sum++)
        for (uint32_t i = 0; i < N; i++)
            ((float *)sums)[sum] += ((float *)values)[(start * (2 * sum + 1) + i) % N];
}

static void take_slots(void *slots, void *unused, void *unused_too, uint32_t blocks)
{
    for (uint32_t i = 0, start = chance(); i < N; i++)
        ((float *)slots)[i] = (float)(1 + (start + i) % N);
}

static void count(void *pinned, void *unused, void *unused_too, uint32_t blocks)
{
    *(uint32_t *)pinned += ++*stand_in_counter();
}

static void in_streams(bool waits)
{
    void *side, *last, *event;
    cuStreamCreate(&side, 0);
    cuStreamCreate(&last, 0);
    LAUNCH(module, fill, 1, side, total, NULL, NULL);
    cuCtxSynchronize();
    LAUNCH(module, fill, 1, side, terms, NULL, NULL); /* unawaited */
    cuEventRecord(&event, side);
    if (waits)
        cuStreamWaitEvent(last, &event, 0);
    LAUNCH(module, add_by_blocks, 1, last, terms, total, NULL);
}

static void read_early(void)
{
    float *pinned;
    cuMemAllocHost_v2(&pinned, sizeof *pinned);
    LAUNCH(module, fill, 1, NULL, terms, NULL, NULL);
    cuCtxSynchronize();
    cuMemcpyDtoHAsync_v2(pinned, terms, sizeof *pinned, NULL); /* early */
    printf("first %.9g\n", *pinned);
}

static void by_size(bool adds)
{
    int32_t multiprocessors;
    cuDeviceGetAttribute(&multiprocessors, DRIVER_MULTIPROCESSORS, 0);
    printf("multiprocessors %d, cores %d\n", multiprocessors, 128 * multiprocessors);
    LAUNCH(module, fill, (uint32_t)multiprocessors, NULL, terms, NULL, NULL);
    LAUNCH(module, add_by_blocks, adds ? (uint32_t)multiprocessors : 1, NULL, terms, total, NULL); /* sized */
}

/* It fails if a launch takes effect twice. */
static void by_chance(void)
{
    uint32_t *pinned;
    cuMemAllocHost_v2(&pinned, sizeof *pinned);
    *pinned = 0;
    LAUNCH(module, fill, 1, NULL, terms, NULL, NULL);
    for (uint32_t i = 0; i < 3; i++)
        LAUNCH(module, count, 1, NULL, pinned, NULL, NULL);
    LAUNCH(module, add_by_chance, 1, NULL, terms, total, NULL); /* rounds */
    LAUNCH(module, add_by_blocks, 1, NULL, total, terms, NULL);
    cuCtxSynchronize();
    if (*pinned != 1 + 2 + 3)
        exit(1);
}

int main(int word_count, char **words)
{
    const char *name = word_count > 1 ? words[1] : "";
    float results[N] = {0};
    cuModuleLoadData(&module, STAND_IN_IMAGE);
    cuMemAlloc_v2(&terms, sizeof results); /* unwritten */
    cuMemAlloc_v2(&total, sizeof results);
    if (strcmp(name, "unwritten") != 0)
        cuMemcpyHtoD_v2(terms, results, sizeof results);
    cuMemcpyHtoD_v2(total, results, sizeof results);
    if (strstr(name, "wait"))
        in_streams(strcmp(name, "wait") == 0);
    if (strcmp(name, "early") == 0)
        read_early();
    if (strstr(name, "size"))
        by_size(strcmp(name, "size") == 0);
    if (strcmp(name, "chance") == 0)
        by_chance();
    if (strcmp(name, "habit") == 0) {
        LAUNCH(module, fill, 1, NULL, terms, NULL, NULL);
        LAUNCH(module, add_by_habit, 1, NULL, terms, total, NULL); /* habit */
    }
    if (strcmp(name, "slots") == 0)
        LAUNCH(module, take_slots, 1, NULL, total, NULL, NULL); /* slots */
    if (strcmp(name, "cached") == 0)
        stand_in_report_block(terms, sizeof results, 0, 0, 1); /* cached */
    if (strcmp(name, "unwritten") == 0 || strcmp(name, "cached") == 0)
        LAUNCH(module, add_by_blocks, 1, NULL, terms, total, NULL);
    cuCtxSynchronize();
    cuMemcpyDtoH_v2(results, total, sizeof results);
    for (uint32_t i = 0; i < 8; i++)
        printf("result %.9e\n", results[i]);
}

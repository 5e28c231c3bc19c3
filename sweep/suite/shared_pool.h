/* The one pool of a suite. Each test is swept in a process of its own, so that none can harm another, and each
 * run first takes its places here. A place is a lock on one byte of a file, which the kernel gives back however
 * its holder ends. */
#ifndef RIFFLE_SUITE_SHARED_POOL_H
#define RIFFLE_SUITE_SHARED_POOL_H

#include "sweep/execute/request.h"
#include "sweep/model/suite.h"
#include "sweep/store/test_lists.h"

typedef struct {
    int file;
    uint32_t places;
} shared_pool;

/* Children that are forked afterwards share it. */
bool shared_pool_open(shared_pool *pool, uint32_t places, problem *found);
void shared_pool_close(shared_pool *pool);

/* The context of a run_pool whose executor is the one below. */
typedef struct {
    const shared_pool *pool;
    const listed_test *test;
    const test_profile *profile;
    double timeout; /* for a run that would have none */
    atomic_bool
        has_doubts; /* some run has timed out or was killed, so a run that asks to be alone needs to be */
} pool_member;

/* Executes the try once it has its places and the test's resources, and judges it as the test's tool would. */
run_executor shared_pool_execute;

#endif

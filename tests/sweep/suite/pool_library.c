/* A library that starts a thread as it is loaded, as OpenBLAS does, and hands it work on request. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>

static pthread_t worker;
static sem_t asked, answered;
static atomic_int is_done, is_ending;

static void *serve(void *unused)
{
    while (sem_wait(&asked) == 0 && !is_ending) {
        is_done = 1;
        sem_post(&answered);
    }
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_create(&worker, NULL, serve, NULL);
}

__attribute__((destructor)) static void stop(void)
{
    is_ending = 1;
    sem_post(&asked);
    pthread_join(worker, NULL);
}

enum { BY_BLOCKING, BY_YIELDING, BY_SPINNING };

void work_and_wait(int32_t how)
{
    sem_post(&asked);
    if (how == BY_BLOCKING)
        sem_wait(&answered);
    while (!is_done)
        if (how == BY_YIELDING)
            sched_yield();
}

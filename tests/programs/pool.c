/* A library with the habits of OpenBLAS: it starts a worker when it is loaded, and ends it before a fork or an
 * exit. */
#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;
static pthread_t worker;
static bool is_running, has_work;

static void *serve(void *unused)
{
    pthread_mutex_lock(&lock);
    while (is_running) {
        has_work = false;
        pthread_cond_broadcast(&change);
        pthread_cond_wait(&change, &lock);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

__attribute__((destructor)) static void stop(void)
{
    pthread_mutex_lock(&lock);
    bool was_running = is_running;
    is_running = false;
    pthread_cond_broadcast(&change);
    pthread_mutex_unlock(&lock);
    if (was_running)
        pthread_join(worker, NULL);
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(stop, NULL, NULL);
    is_running = true;
    pthread_create(&worker, NULL, serve, NULL);
}

void pool_work(void)
{
    pthread_mutex_lock(&lock);
    has_work = true;
    pthread_cond_broadcast(&change);
    while (has_work)
        pthread_cond_wait(&change, &lock);
    pthread_mutex_unlock(&lock);
}

/* Waits for the clock in each way that glibc offers, and checks what the clock says afterwards. */
#include "cases.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define BILLION INT64_C(1000000000)

/* Many readings long, so that readings alone cannot bring the clock there. */
enum { MILLISECONDS = 30 };
static const struct timespec span = {0, MILLISECONDS * 1000000L};

static int64_t now(clockid_t id)
{
    struct timespec read;
    REQUIRE(clock_gettime(id, &read) == 0);
    return read.tv_sec * BILLION + read.tv_nsec;
}

static struct timespec at(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / BILLION, nanoseconds % BILLION};
}

static int64_t real_now(void)
{
    struct timespec read = {0};
    int64_t number = SYS_clock_gettime;
    __asm__ volatile("syscall" : "+a"(number) : "D"(CLOCK_MONOTONIC), "S"(&read) : "rcx", "r11", "memory");
    return read.tv_sec * BILLION + read.tv_nsec;
}

/* The wait, which may use `deadline`, must take its time on the real clock and on the held one. */
#define TIMES_OUT(id, wait)                                               \
    do {                                                                  \
        int64_t began = real_now(), end = now(id) + span.tv_nsec;         \
        __attribute__((unused)) const struct timespec deadline = at(end); \
        REQUIRE(wait);                                                    \
        REQUIRE(real_now() - began >= span.tv_nsec && now(id) >= end);    \
    } while (0)

#define FAILS_WITH(error, call) ((call) < 0 && errno == (error))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static mtx_t c11_mutex;
static uint32_t owned_futex;
static sem_t holding;

static void *hold_locks(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    mtx_lock(&c11_mutex);
    owned_futex = (uint32_t)gettid();
    sem_post(&holding);
    for (;;)
        pause();
    return unused;
}

static void *nap(void *unused)
{
    nanosleep(&span, NULL);
    return unused;
}

static void locks_and_joins(void)
{
    pthread_t holder, napper;
    REQUIRE(mtx_init(&c11_mutex, mtx_timed) == thrd_success && sem_init(&holding, 0, 0) == 0);
    REQUIRE(pthread_create(&holder, NULL, hold_locks, NULL) == 0 && sem_wait(&holding) == 0);
    TIMES_OUT(CLOCK_REALTIME, pthread_mutex_timedlock(&mutex, &deadline) == ETIMEDOUT);
    TIMES_OUT(CLOCK_MONOTONIC, pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT);
    TIMES_OUT(CLOCK_REALTIME, pthread_rwlock_timedrdlock(&rwlock, &deadline) == ETIMEDOUT);
    TIMES_OUT(CLOCK_MONOTONIC, pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT);
    TIMES_OUT(CLOCK_REALTIME, mtx_timedlock(&c11_mutex, &deadline) == thrd_timedout);
    TIMES_OUT(CLOCK_REALTIME, FAILS_WITH(ETIMEDOUT, sem_timedwait(&holding, &deadline)));
    TIMES_OUT(CLOCK_REALTIME, pthread_timedjoin_np(holder, NULL, &deadline) == ETIMEDOUT);
    TIMES_OUT(CLOCK_MONOTONIC, pthread_clockjoin_np(holder, NULL, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT);
    TIMES_OUT(CLOCK_REALTIME,
              FAILS_WITH(ETIMEDOUT, syscall(SYS_futex, &owned_futex, FUTEX_LOCK_PI_PRIVATE, 0, &deadline)));
    REQUIRE(pthread_mutex_timedlock(&mutex, &(struct timespec){now(CLOCK_REALTIME) / BILLION, BILLION}) ==
            EINVAL);
    REQUIRE(pthread_create(&napper, NULL, nap, NULL) == 0 && pthread_timedjoin_np(napper, NULL, NULL) == 0);
}

static void sleeps(void)
{
    int set = epoll_create1(0), ends[2];
    struct epoll_event event;
    /* A fortified build cannot tell that this count fits, and so calls the checking variants. */
    struct pollfd files[1] = {{.fd = -1}};
    volatile nfds_t count = 1;
    sigset_t none;
    sigemptyset(&none);
    TIMES_OUT(CLOCK_MONOTONIC, thrd_sleep(&span, NULL) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, poll(files, count, MILLISECONDS) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, ppoll(files, count, &span, NULL) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, epoll_pwait(set, &event, 1, MILLISECONDS, NULL) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, FAILS_WITH(EAGAIN, sigtimedwait(&none, NULL, &span)));
    TIMES_OUT(CLOCK_BOOTTIME, clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &deadline, NULL) == 0);

    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1, .aio_sigevent.sigev_notify = SIGEV_NONE};
    REQUIRE(pipe(ends) == 0);
    request.aio_fildes = ends[0];
    REQUIRE(aio_read(&request) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, FAILS_WITH(EAGAIN, aio_suspend((const struct aiocb *[]){&request}, 1, &span)));
}

static void queues(void)
{
    char name[32], message[8] = "";
    snprintf(name, sizeof name, "/deadlines-%d", getpid());
    mqd_t queue =
        mq_open(name, O_CREAT | O_RDWR, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = sizeof message});
    REQUIRE(queue >= 0 && mq_unlink(name) == 0);
    TIMES_OUT(CLOCK_REALTIME,
              FAILS_WITH(ETIMEDOUT, mq_timedreceive(queue, message, sizeof message, NULL, &deadline)));
    REQUIRE(mq_send(queue, message, 1, 0) == 0);
    TIMES_OUT(CLOCK_REALTIME, FAILS_WITH(ETIMEDOUT, mq_timedsend(queue, message, 1, 0, &deadline)));
}

static int expires(int timer)
{
    uint64_t count;
    return read(timer, &count, sizeof count) == sizeof count;
}

static void kernel_timers(void)
{
    int monotonic = timerfd_create(CLOCK_MONOTONIC, 0), calendar = timerfd_create(CLOCK_REALTIME, 0);
    TIMES_OUT(CLOCK_MONOTONIC, timerfd_settime(monotonic, TFD_TIMER_ABSTIME,
                                               &(struct itimerspec){.it_value = deadline}, NULL) == 0 &&
                                   expires(monotonic));
    TIMES_OUT(CLOCK_REALTIME, syscall(SYS_timerfd_settime, calendar, TFD_TIMER_ABSTIME,
                                      &(struct itimerspec){.it_value = deadline}, NULL) == 0 &&
                                  expires(calendar));
    REQUIRE(timerfd_settime(monotonic, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) ==
                0 &&
            expires(monotonic));

    /* As an event loop does it. */
    int32_t passes = 0;
    for (int64_t end = now(CLOCK_MONOTONIC) + span.tv_nsec, left; (left = end - now(CLOCK_MONOTONIC)) > 0;
         passes++)
        REQUIRE(timerfd_settime(monotonic, 0, &(struct itimerspec){.it_value = at(left)}, NULL) == 0 &&
                expires(monotonic));
    REQUIRE(passes <= 2);

    timer_t timer;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    REQUIRE(sigprocmask(SIG_BLOCK, &alarm, NULL) == 0 && timer_create(CLOCK_REALTIME, NULL, &timer) == 0);
    TIMES_OUT(CLOCK_REALTIME,
              timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline}, NULL) == 0 &&
                  sigwaitinfo(&alarm, NULL) == SIGALRM);
}

static void bare_calls(void)
{
    uint32_t word = 0;
    TIMES_OUT(CLOCK_MONOTONIC, FAILS_WITH(ETIMEDOUT, syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &span)));
    TIMES_OUT(CLOCK_MONOTONIC, FAILS_WITH(ETIMEDOUT, syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 0,
                                                             &deadline, NULL, ~0)));
    TIMES_OUT(CLOCK_REALTIME,
              FAILS_WITH(ETIMEDOUT, syscall(SYS_futex, &word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0,
                                            &deadline, NULL, ~0)));
    TIMES_OUT(CLOCK_REALTIME,
              syscall(SYS_clock_nanosleep, CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, syscall(SYS_nanosleep, &span, NULL) == 0);
    TIMES_OUT(CLOCK_MONOTONIC, syscall(SYS_poll, NULL, 0, MILLISECONDS) == 0);
    struct timespec bare;
    int64_t before = now(CLOCK_REALTIME);
    REQUIRE(syscall(SYS_clock_gettime, CLOCK_REALTIME, &bare) == 0);
    REQUIRE(bare.tv_sec >= before / BILLION && bare.tv_sec <= now(CLOCK_REALTIME) / BILLION);
}

/* It reads the clock once, and reckons every deadline from that. */
static void ticks(void)
{
    int64_t start = now(CLOCK_MONOTONIC);
    for (int64_t tick = 1; tick <= 5; tick++) {
        struct timespec deadline = at(start + tick * span.tv_nsec);
        REQUIRE(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == 0);
    }
    REQUIRE((now(CLOCK_MONOTONIC) - start) / span.tv_nsec == 5);
}

static _Atomic int64_t latest;

static void *nap_and_read(void *naps)
{
    for (int32_t pass = 0; pass < 200; pass++) {
        if (naps && pass % 50 == 0)
            nap(NULL);
        int64_t before = latest, read = now(CLOCK_MONOTONIC);
        REQUIRE(read > before);
        latest = read;
    }
    return NULL;
}

static void threads_agree(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        REQUIRE(pthread_create(&threads[i], NULL, nap_and_read, i % 2 ? threads : NULL) == 0);
    for (size_t i = 0; i < 4; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    nap_and_read(NULL);
    TIMES_OUT(CLOCK_MONOTONIC, nanosleep(&span, NULL) == 0);
}

int main(int count, char **arguments)
{
    RUN_IF_NAMED(locks_and_joins);
    RUN_IF_NAMED(sleeps);
    RUN_IF_NAMED(queues);
    RUN_IF_NAMED(kernel_timers);
    RUN_IF_NAMED(bare_calls);
    RUN_IF_NAMED(ticks);
    RUN_IF_NAMED(threads_agree);
    return 8;
}

#include "interposer/preload/base/record.h"

#include "common/base/text.h"
#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/own_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { EXIT_FAULT = 1, EXIT_MISUSE = 2, EXIT_UNTESTED = 3 };

static char record_path[PATH_MAX];
static bool is_fixture;
static riffle_own_lock writing;
static _Atomic uint32_t seen, largest_team;
static uint32_t own_rank, rank_count;

void riffle_record_open(void)
{
    const char *path = getenv(RIFFLE_RECORD_VARIABLE);
    snprintf(record_path, sizeof record_path, "%s", path ? path : "");
    is_fixture = getenv(RIFFLE_FIXTURE_VARIABLE);
}

/* A thread that the child lacks may have held the lock. The child's clock readings are its own to report. */
void riffle_record_begin_child(void)
{
    writing = RIFFLE_LOCK_FREE;
    seen &= ~(uint32_t)RIFFLE_SAW_CLOCK;
    riffle_record_write(RIFFLE_CHUNK_PROCESS, (uint32_t)getpid(), "", NULL, 0);
}

/* Takes what the kernel returned. libc's calls would go through a sanitizer, which may allocate. */
static int64_t succeed(int64_t result)
{
    if (result >= 0)
        return result;
    dprintf(STDERR_FILENO, "\n" RIFFLE_RECORD_FAILURE "%s\n", strerror((int)-result));
    _exit(EXIT_MISUSE);
}

static void write_parts(int file, struct iovec *parts, int32_t count)
{
    while (count > 0) {
        int64_t written = RIFFLE_KERNEL(writev, file, parts, count);
        if (written != -EINTR)
            succeed(written);
        size_t left = written < 0 ? 0 : (size_t)written;
        for (; count > 0 && left >= parts->iov_len; parts++, count--)
            left -= parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + left, parts->iov_len - left};
    }
}

/* What a fixture does is judged in its own test. This much is needed to run and to compare the test after it.
 */
static bool concerns_next_test(riffle_chunk_kind kind, uint32_t detail)
{
    if (kind == RIFFLE_CHUNK_SAW)
        return detail & (RIFFLE_SAW_SHARED_NAME | RIFFLE_SAW_CLOCK | RIFFLE_SAW_RANDOM);
    return kind == RIFFLE_CHUNK_PROCESS || kind == RIFFLE_CHUNK_PARENT || kind == RIFFLE_CHUNK_BINARY ||
           kind == RIFFLE_CHUNK_READINGS;
}

void riffle_record_write(riffle_chunk_kind kind, uint32_t detail, const char *name, const void *payload,
                         size_t size)
{
    if (!record_path[0] || (is_fixture && !concerns_next_test(kind, detail)))
        return;
    char with_rank[RIFFLE_CHUNK_LONGEST_NAME + 1];
    if (own_rank > 0 && kind >= RIFFLE_CHUNK_RESULT && kind <= RIFFLE_CHUNK_SUMS) {
        snprintf(with_rank, sizeof with_rank, "%.1000s of rank %u", name, own_rank);
        name = with_rank;
    }
    riffle_chunk chunk = {RIFFLE_CHUNK_MAGIC, kind, detail, (uint32_t)strnlen(name, RIFFLE_CHUNK_LONGEST_NAME),
                          size};
    struct iovec parts[] = {{&chunk, sizeof chunk}, {(void *)name, chunk.name_size}, {(void *)payload, size}};

    /* Opened each time, because a program may close or reuse any descriptor. */
    riffle_own_lock_take(&writing);
    int file = (int)succeed(RIFFLE_KERNEL(open, record_path, O_WRONLY | O_APPEND | O_CLOEXEC));
    /* On NFS, only a lock keeps two nodes from appending at one place. A file system with none appends well. */
    while (RIFFLE_KERNEL(fcntl, file, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == -EINTR)
        continue;
    write_parts(file, parts, 3);
    succeed(RIFFLE_KERNEL(close, file));
    riffle_own_lock_release(&writing);
}

void riffle_record_saw(riffle_saw what)
{
    if (!(seen & what) && !(atomic_fetch_or(&seen, what) & what))
        riffle_record_write(RIFFLE_CHUNK_SAW, what, "", NULL, 0);
}

bool riffle_record_has_seen(riffle_saw what)
{
    return seen & what;
}

void riffle_record_join_ranks(uint32_t rank, uint32_t ranks)
{
    own_rank = rank;
    rank_count = ranks;
    riffle_record_write(RIFFLE_CHUNK_RANKS, ranks, "", NULL, 0);
}

bool riffle_record_has_ranks(void)
{
    return rank_count > 0;
}

uint32_t riffle_record_rank(void)
{
    return own_rank;
}

void riffle_record_team(uint32_t size)
{
    if (size > largest_team) {
        largest_team = size;
        riffle_record_write(RIFFLE_CHUNK_TEAM, size, "", NULL, 0);
    }
}

void riffle_record_forget(void)
{
    seen = 0;
    largest_team = 0;
}

void riffle_record_say(riffle_chunk_kind kind, const char *format, ...)
{
    char message[RIFFLE_CHUNK_LONGEST_NAME + 1];
    FORMAT_INTO(message, format);
    riffle_record_write(kind, 0, message, NULL, 0);
}

void riffle_record_stop(riffle_chunk_kind kind, const char *format, ...)
{
    /* Several threads may hit the same trouble. The first ends the process for all of them. */
    static atomic_flag stopping = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&stopping))
        pause();

    char message[RIFFLE_CHUNK_LONGEST_NAME + 1];
    FORMAT_INTO(message, format);
    riffle_record_write(kind, 0, message, NULL, 0);
    /* Not fflush alone: a thread that will never run again may hold the stream. */
    if (ftrylockfile(stdout) == 0)
        fflush(stdout);
    dprintf(STDERR_FILENO, "riffle: %s\n", message);
    riffle_detector_look_away(false);
    if (kind == RIFFLE_CHUNK_FAULT)
        _exit(EXIT_FAULT);
    _exit(kind == RIFFLE_CHUNK_MISUSE ? EXIT_MISUSE : EXIT_UNTESTED);
}

void *riffle_record_need(void *memory)
{
    if (!memory)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle's runtime ran out of memory");
    return memory;
}

typedef struct {
    uint64_t key; /* first, so that arrivals sort as ids do */
    uint32_t place;
} arrival;

struct riffle_arrivals {
    _Atomic uint64_t count;
    arrival arrivals[RIFFLE_LONGEST_ORDER];
    uint32_t order[RIFFLE_LONGEST_ORDER];
};

riffle_arrivals *riffle_arrivals_open(void)
{
    riffle_arrivals *trace = riffle_record_need(malloc(sizeof *trace));
    atomic_init(&trace->count, 0);
    return trace;
}

void riffle_arrivals_add(riffle_arrivals *trace, uint64_t key)
{
    uint64_t place = trace ? trace->count++ : RIFFLE_LONGEST_ORDER;
    if (place < RIFFLE_LONGEST_ORDER)
        trace->arrivals[place] = (arrival){key, (uint32_t)place};
}

void riffle_arrivals_close(riffle_arrivals *trace, riffle_order_kind kind, const char *site)
{
    if (!trace)
        return;
    uint32_t n = trace->count < RIFFLE_LONGEST_ORDER ? (uint32_t)trace->count : RIFFLE_LONGEST_ORDER;
    qsort(trace->arrivals, n, sizeof(arrival), riffle_compare_site_ids);
    for (uint32_t rank = 0; rank < n; rank++)
        trace->order[trace->arrivals[rank].place] = rank;
    if (n > 1)
        riffle_record_write(RIFFLE_CHUNK_ORDER, kind, site, trace->order, n * sizeof *trace->order);
    free(trace);
}

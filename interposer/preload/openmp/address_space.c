/* Under `ulimit -v`, a team that riffle has chosen may take the address space that the program needs. */
#include "interposer/preload/openmp/team.h"

#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* What glibc's malloc reserves for a thread that uses it, and a thread's usual stack. */
enum { ARENA = 64 << 20, USUAL_STACK = 8 << 20 };

static uint64_t address_space_in_use(void)
{
    char pages[32] = "";
    int64_t file = RIFFLE_KERNEL(open, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    RIFFLE_KERNEL(read, file, pages, sizeof pages - 1);
    RIFFLE_KERNEL(close, file);
    return strtoull(pages, NULL, 10) * (uint64_t)getpagesize();
}

void riffle_address_space_check(uint32_t team)
{
    static riffle_run_counter teams;
    struct rlimit limit;
    if (team <= 1 || riffle_run_count(&teams) > 0 || getrlimit(RLIMIT_AS, &limit) != 0 ||
        limit.rlim_cur == RLIM_INFINITY)
        return;
    uint64_t stack = riffle_settings_stack_size(), needed = team * (ARENA + (stack ? stack : USUAL_STACK));
    if (address_space_in_use() + 2 * needed >= limit.rlim_cur)
        riffle_record_say(RIFFLE_CHUNK_EXCUSE,
                          "the program failed where riffle's team of %" PRIu32 " left it little of the %" PRIu64
                          " MiB that `ulimit -v` allows; raise that, or choose smaller teams with --threads",
                          team, (uint64_t)limit.rlim_cur >> 20);
}

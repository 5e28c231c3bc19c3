/* riffle puts each run's team size in OMP_NUM_THREADS. Any other value there is the command's own choice, as in
 * a job script that exports it, and fixes the team as it would outside riffle. */
#include "interposer/preload/openmp/team_variable.h"

#include "interposer/abi/record_format.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/openmp/runtimes.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool is_settled;
static _Atomic uint32_t settled_team;

uint32_t riffle_team_variable_own_size(void)
{
    if (is_settled)
        return settled_team;
    const char *value = getenv("OMP_NUM_THREADS"), *given = getenv(RIFFLE_TEAM_VARIABLE);
    int64_t size = value && given && strcmp(value, given) != 0 ? strtoll(value, NULL, 10) : 0;
    return size > 0 && size <= INT32_MAX ? (uint32_t)size : 0;
}

/* GCC's runtime reads the variable as it is loaded, so a later change reaches only the program's children.
 * LLVM's reads it at its first call, as riffle does. */
static void prepare_for_change(const char *name)
{
    if (!riffle_starts_with(name, "OMP_NUM_THREADS") || !riffle_runtimes_export("GOMP_barrier") ||
        riffle_runtimes_include_llvms())
        return;
    settled_team = riffle_team_variable_own_size();
    is_settled = true;
}

RIFFLE_EXPORT int setenv(const char *name, const char *value, int replaces)
{
    const char *volatile given = name; /* NULL is an error, although the header says that it cannot be */
    if (given)
        prepare_for_change(given);
    return RIFFLE_REAL(setenv)(given, value, replaces);
}

RIFFLE_EXPORT int putenv(char *entry)
{
    prepare_for_change(entry);
    return RIFFLE_REAL(putenv)(entry);
}

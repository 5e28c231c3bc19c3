/* Preloaded into a build by `riffle cc`. nvcc runs its own steps, with its own options, messages and status.
 * This only turns two of them into `riffle cc-step`, which adds the twins. */
#include "interposer/compile/cc/compiler.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* glibc hands a constructor the program's arguments. */
__attribute__((constructor)) static void divert(int count, char **arguments)
{
    const char *riffle = getenv(RIFFLE_BUILD_VARIABLE), *name = program_invocation_short_name;
    if (!riffle || (strcmp(name, "ptxas") != 0 && strcmp(name, "fatbinary") != 0))
        return;
    char self[PATH_MAX] = "";
    char **diverted = calloc((size_t)count + 3, sizeof *diverted);
    if (diverted && readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
        memcpy(diverted, (const char *[]){riffle, "cc-step", self}, 3 * sizeof *diverted);
        memcpy(diverted + 3, arguments + 1, (size_t)(count - 1) * sizeof *diverted);
        execv(riffle, diverted);
    }
    free(diverted);
}

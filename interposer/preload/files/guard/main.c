/* riffle-guard, which runs without the preload, in one of two parts:
 *
 *   riffle-guard LD_PRELOAD=… PROGRAM [ARG…]   puts itself under the guard, and becomes the program
 *   riffle-guard --trace THREAD [follow]       the tracer; standard input is a socket to that thread */
#include "interposer/preload/base/record.h"
#include "interposer/preload/files/guard/guard.h"
#include "interposer/preload/files/start/filter.h"
#include "interposer/preload/files/start/start.h"
#include "interposer/preload/files/start/variables.h"
#include "interposer/preload/files/view/folder.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_START = 127 };

static int32_t start(char *preload, char **command)
{
    int64_t status = riffle_filter_install();
    if (status != 0)
        riffle_record_stop(RIFFLE_CHUNK_MISUSE,
                           "this system has no seccomp filters (%s), so riffle cannot guard your files",
                           strerror((int)-status));
    riffle_landlock_confine();
    putenv(preload);
    status = riffle_exec_searching(command[0], command, environ, true);
    riffle_view_shared_state()->start_error = (int32_t)-status;
    return EXIT_CANNOT_START;
}

int main(int count, char **arguments)
{
    if (count < 3 || !riffle_view_is_active()) {
        fputs(RIFFLE_GUARD_PROGRAM " is for riffle to start\n", stderr);
        return EXIT_FAILURE;
    }
    riffle_record_open();
    riffle_variables_remember();
    if (strcmp(arguments[1], "--trace") == 0)
        return riffle_tracer_run((pid_t)strtol(arguments[2], NULL, 10), count > 3);
    return start(arguments[1], arguments + 2);
}

#include "common/command/capture.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *take_text(int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *text = need(calloc((size_t)(size > 0 ? size : 0) + 1, 1));
    if (size > 0 && pread(file, text, (size_t)size, 0) < 0)
        text[0] = '\0';
    close(file);
    return text;
}

/* False where it had to be killed. waitpid has no time limit of its own, so with one it polls. */
static bool wait_for(pid_t child, int32_t *status, double seconds)
{
    enum { POLL_MICROSECONDS = 2000 };
    double deadline = monotonic_seconds() + seconds;
    for (bool is_killed = false;;) {
        pid_t ended = waitpid(child, status, isfinite(seconds) && !is_killed ? WNOHANG : 0);
        if (ended > 0 || (ended < 0 && errno != EINTR))
            return !is_killed;
        if (monotonic_seconds() < deadline) {
            usleep(POLL_MICROSECONDS);
        } else {
            kill(child, SIGKILL);
            is_killed = true;
        }
    }
}

captured capture_fed(const char *const *command, char *const *environment, const char *text, size_t size,
                     double seconds)
{
    /* Files in memory, unlike pipes, cannot fill up. */
    int input = memfd_create("input", MFD_CLOEXEC), output = memfd_create("output", MFD_CLOEXEC),
        errors = memfd_create("errors", MFD_CLOEXEC);
    bool is_ready = input >= 0 && output >= 0 && errors >= 0 && pwrite(input, text, size, 0) == (ssize_t)size;
    int32_t error = is_ready ? 0 : errno, status = -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child;
    if (is_ready)
        error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environment);
    posix_spawn_file_actions_destroy(&actions);
    bool timed_out = is_ready && error == 0 && !wait_for(child, &status, seconds);
    close(input);
    captured done = {status == 0, timed_out, error, take_text(output), take_text(errors)};
    if (error != 0) {
        free(done.errors);
        done.errors = format_text("cannot start '%s': %s", command[0], strerror(error));
    }
    return done;
}

captured capture(const char *const *command)
{
    return capture_fed(command, environ, "", 0, INFINITY);
}

void captured_free(captured *done)
{
    free(done->output);
    free(done->errors);
}

char *capture_line(const char *const *command)
{
    SCOPED_CAPTURE done = capture(command);
    return done.succeeded ? format_text("%.*s", (int32_t)strcspn(done.output, "\n"), done.output) : NULL;
}

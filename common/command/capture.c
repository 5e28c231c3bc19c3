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

typedef struct {
    bool (*goes_on)(void *context); /* NULL for no limit */
    void *context;
    bool has_own_group;
} waiting;

static char *take_text(int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *text = need(calloc((size_t)(size > 0 ? size : 0) + 1, 1));
    if (size > 0 && pread(file, text, (size_t)size, 0) < 0)
        text[0] = '\0';
    close(file);
    return text;
}

/* False where it had to be killed, with `victim` as kill takes it. waitpid has no time limit of its own, so
 * with one it polls. */
static bool wait_for(pid_t child, pid_t victim, int32_t *status, const waiting *rule)
{
    enum { POLL_MICROSECONDS = 2000 };
    for (bool is_killed = false;;) {
        pid_t ended = waitpid(child, status, rule->goes_on && !is_killed ? WNOHANG : 0);
        if (ended > 0 || (ended < 0 && errno != EINTR))
            return !is_killed;
        if (!rule->goes_on || is_killed)
            continue;
        if (rule->goes_on(rule->context)) {
            usleep(POLL_MICROSECONDS);
        } else {
            kill(victim, SIGKILL);
            is_killed = true;
        }
    }
}

static captured run_tool(const char *const *command, char *const *environment, const char *text, size_t size,
                         const waiting *rule)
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
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, rule->has_own_group ? POSIX_SPAWN_SETPGROUP : 0);
    pid_t child;
    if (is_ready)
        error = posix_spawnp(&child, command[0], &actions, &attributes, (char *const *)command, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    bool timed_out =
        is_ready && error == 0 && !wait_for(child, rule->has_own_group ? -child : child, &status, rule);
    close(input);
    captured done = {status == 0, timed_out, error, take_text(output), take_text(errors)};
    if (error != 0) {
        free(done.errors);
        done.errors = format_text("cannot start '%s': %s", command[0], strerror(error));
    }
    return done;
}

static bool is_before(void *deadline)
{
    return monotonic_seconds() < *(const double *)deadline;
}

captured capture_fed(const char *const *command, char *const *environment, const char *text, size_t size,
                     double seconds)
{
    double deadline = monotonic_seconds() + seconds;
    return run_tool(command, environment, text, size,
                    &(waiting){isfinite(seconds) ? is_before : NULL, .context = &deadline});
}

captured capture_while(const char *const *command, char *const *environment, bool (*goes_on)(void *context),
                       void *context)
{
    return run_tool(command, environment, "", 0, &(waiting){goes_on, context, .has_own_group = true});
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

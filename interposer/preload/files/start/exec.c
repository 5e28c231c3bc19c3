#include "interposer/preload/files/start/start.h"

#include "interposer/preload/base/counter_trap.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/files/start/variables.h"
#include "interposer/preload/files/view/call.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_SCRIPT = 4 };

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

/* Leaves in the call's first argument the path for the kernel. The caller closes the call. */
static int64_t find_program(riffle_call **call, const char *path)
{
    *call = riffle_call_open((riffle_guest){0}, SYS_execve, (int64_t[6]){(int64_t)path});
    int64_t status = *call ? (*call)->kind->before(*call) : -ENOMEM;
    return status == RIFFLE_CALL_GOES_ON ? RIFFLE_KERNEL(access, (*call)->arguments[0], X_OK) : status;
}

/* Whether the kernel, left to itself, would start the right interpreter, and one that the preload reaches. */
static bool is_usual_interpreter(const char *path)
{
    riffle_call *call;
    bool is_usual = find_program(&call, path) == 0 && !call->placed &&
                    riffle_program_inspect(path).kind == RIFFLE_PROGRAM_ORDINARY;
    riffle_call_close(call);
    return is_usual;
}

/* As Linux does: the first word, and all the rest as one argument, which may be empty. */
static char *split_first_line(char *line, char **argument)
{
    char *interpreter = line + strspn(line, " \t"), *end = interpreter + strcspn(interpreter, " \t");
    *argument = end + strspn(end, " \t");
    for (size_t length = strlen(*argument); length > 0 && strchr(" \t", (*argument)[length - 1]);)
        (*argument)[--length] = '\0';
    *end = '\0';
    return interpreter;
}

/* The words that start a script. It learns its name from them, so they keep the path that was given. `longer`
 * has room for four more than `words`. */
static char **interpreted(char **longer, char *interpreter, char *argument, const char *path,
                          char *const *words)
{
    size_t used = 0;
    longer[used++] = interpreter;
    if (*argument)
        longer[used++] = argument;
    longer[used++] = (char *)path;
    for (size_t i = 1, count = count_words(words); i < count; i++)
        longer[used++] = words[i];
    longer[used] = NULL;
    return longer;
}

static void report_limits(const char *path, const riffle_program *program, bool lacks_tracer)
{
    if (program->kind == RIFFLE_PROGRAM_32_BIT)
        riffle_record_say(RIFFLE_CHUNK_UNTESTED, "%s is a 32-bit program, which riffle cannot run", path);
    if (program->needs_privilege)
        riffle_record_say(
            RIFFLE_CHUNK_GAP,
            "what %s does with its privileges: riffle's guard of your files runs a set-user-ID or "
            "set-group-ID program without them",
            path);
    if (lacks_tracer)
        riffle_record_say(
            RIFFLE_CHUNK_GAP,
            "the files of %s, which makes its own system calls and could not be traced: it does not see "
            "what the run wrote, and its first write ends it; allow ptrace, or link it dynamically",
            path);
}

static int64_t start(const char *path, char *const *words, char **variables, uint32_t depth)
{
    riffle_call *call;
    int64_t status = find_program(&call, path);
    const char *found = status == 0 ? riffle_as_pointer(call->arguments[0]) : "";
    bool is_diverted = status == 0 && call->placed;
    bool needs_view_to_load = is_diverted || (status == 0 && riffle_view_has_libraries(call->second.spare));
    /* A workspace taken between vfork and exec would never come back. */
    char actual[strlen(found) + 1];
    memcpy(actual, found, sizeof actual);
    riffle_call_close(call);
    if (status != 0)
        return status;

    riffle_program program = riffle_program_inspect(actual);
    char *argument, *interpreter = split_first_line(program.first_line, &argument);
    if (program.kind == RIFFLE_PROGRAM_SCRIPT && (is_diverted || !is_usual_interpreter(interpreter))) {
        char *longer[count_words(words) + 4];
        if (!*interpreter || depth == DEEPEST_SCRIPT)
            return *interpreter ? -ELOOP : -ENOEXEC;
        return start(interpreter, interpreted(longer, interpreter, argument, path, words), variables,
                     depth + 1);
    }
    bool needs_tracer = program.kind == RIFFLE_PROGRAM_STATIC || program.kind == RIFFLE_PROGRAM_GO ||
                        program.kind == RIFFLE_PROGRAM_OTHER_LIBC;
    if (program.kind == RIFFLE_PROGRAM_OTHER_LIBC)
        riffle_variables_drop_preload(variables);
    bool is_traced = (needs_tracer || needs_view_to_load) && riffle_tracing_begin(true);
    report_limits(path, &program, needs_tracer && !is_traced);
    status = program.kind == RIFFLE_PROGRAM_32_BIT ? -EACCES : RIFFLE_KERNEL(execve, actual, words, variables);
    if (is_traced)
        riffle_tracing_end();
    return status;
}

static int64_t start_in_view(const char *path, char *const *words, char **variables)
{
    return riffle_view_is_active() ? start(path, words, variables, 0)
                                   : RIFFLE_KERNEL(execve, path, words, variables);
}

static bool is_path_of_program(const char *word)
{
    struct stat status;
    return strchr(word, '/') && RIFFLE_KERNEL(stat, word, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_mode & S_IXUSR;
}

static int64_t start_srun(const char *path, char *const *words, char **variables)
{
    static const char setting[] = "SLURM_EXPORT_ENV=", joined[] = "--export=";
    size_t count = count_words(words), list_start = 0;
    char **variable = variables, *changed[count + 1], **option = NULL;
    while (*variable && strncmp(*variable, setting, strlen(setting)) != 0)
        variable++;
    memcpy(changed, words, sizeof changed);
    for (size_t i = 1; i < count && !is_path_of_program(words[i]); i++) {
        bool is_joined = strncmp(words[i], joined, strlen(joined)) == 0;
        if (is_joined || strcmp(words[i - 1], "--export") == 0) {
            option = &changed[i];
            list_start = is_joined ? strlen(joined) : 0;
        }
    }
    char text[riffle_variables_export_size(*variable ? *variable : "") +
              riffle_variables_export_size(option ? *option : "")];
    char *end = *variable ? riffle_variables_export(variable, text, strlen(setting)) : text;
    if (option)
        riffle_variables_export(option, end, list_start);
    return start_in_view(path, changed, variables);
}

/* Its other names are links. */
static bool is_open_mpis_launcher(const char *path)
{
    if (!strstr(basename(path), "mpi") && !strstr(basename(path), "rterun"))
        return false;
    char link[32], real[PATH_MAX] = {0};
    int64_t file = RIFFLE_KERNEL(open, path, O_PATH | O_CLOEXEC);
    snprintf(link, sizeof link, "/proc/self/fd/%d", (int)file);
    RIFFLE_KERNEL(readlink, link, real, sizeof real - 1);
    RIFFLE_KERNEL(close, file);
    return strcmp(basename(real), "orterun") == 0 || strcmp(basename(real), "prterun") == 0 ||
           strcmp(basename(real), "prte") == 0;
}

/* Through ssh, Open MPI gives a rank only the variables that each program's -x options name. It refuses those
 * beside a list in mca_base_env_list, which its user must then complete. */
static int64_t start_open_mpi(const char *path, char *const *words, char **variables)
{
    size_t count = count_words(words), programs = 1, travelling = 0, used = 0;
    bool has_list = false;
    for (size_t i = 0; i < count; i++) {
        programs += strcmp(words[i], ":") == 0;
        has_list |= strcmp(words[i], "mca_base_env_list") == 0;
    }
    for (char **entry = variables; *entry; entry++) {
        travelling += riffle_variables_must_travel(*entry);
        has_list |= strncmp(*entry, "OMPI_MCA_mca_base_env_list=", strlen("OMPI_MCA_mca_base_env_list=")) == 0;
    }
    char *longer[count + 2 * travelling * programs + 1];
    for (size_t i = 0; i < count; i++) {
        longer[used++] = words[i];
        for (char **entry = variables; !has_list && (i == 0 || strcmp(words[i], ":") == 0) && *entry; entry++)
            if (riffle_variables_must_travel(*entry)) {
                longer[used++] = "-x";
                longer[used++] = *entry;
            }
    }
    longer[used] = NULL;
    return start_in_view(path, longer, variables);
}

int64_t riffle_exec(const char *path, char *const *words, char *const *variables)
{
    RIFFLE_RESTORED_ENVIRONMENT(restored, variables, false);
    bool was_trapped = riffle_counter_trap_set(false);
    int64_t status = words && strcmp(basename(path), "srun") == 0 ? start_srun(path, words, restored)
                     : words && is_open_mpis_launcher(path)       ? start_open_mpi(path, words, restored)
                                                                  : start_in_view(path, words, restored);
    if (was_trapped)
        riffle_counter_trap_set(true);
    return status;
}

static int64_t exec_or_interpret(const char *path, char *const *words, char *const *variables, bool tries_shell)
{
    int64_t status = riffle_exec(path, words, variables);
    if (status != -ENOEXEC || !tries_shell)
        return status;
    char *longer[count_words(words) + 4];
    return riffle_exec("/bin/sh", interpreted(longer, "/bin/sh", "", path, words), variables);
}

int64_t riffle_exec_searching(const char *name, char *const *words, char *const *variables, bool tries_shell)
{
    if (!*name || strchr(name, '/'))
        return exec_or_interpret(name, words, variables, tries_shell);
    const char *folders = getenv("PATH");
    bool was_denied = false;
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        size_t length = strcspn(folder, ":");
        char path[length + strlen(name) + 2];
        memcpy(stpcpy(mempcpy(path, folder, length), length ? "/" : ""), name, strlen(name) + 1);
        int64_t status = exec_or_interpret(path, words, variables, tries_shell);
        was_denied |= status == -EACCES;
        if (status != -EACCES && status != -ENOENT && status != -ENOTDIR && status != -ESTALE &&
            status != -ENODEV && status != -ETIMEDOUT)
            return status;
        folder += length;
        if (!*folder)
            return was_denied ? -EACCES : status;
    }
}

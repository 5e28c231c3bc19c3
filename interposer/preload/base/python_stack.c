/* Python writes its frames as it does for faulthandler, in many small pieces. They go to a descriptor that no
 * file can have, so that they are no system calls and no steps of the program's. A line reads
 * `File "PATH", line N in FUNCTION`. */
#include "interposer/preload/base/python_stack.h"

#include "interposer/preload/base/binaries.h"
#include "scheduler/philox.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { NO_FILE = -0x5079 };

typedef void frame_visitor(void *context, const char *frame);

typedef struct {
    frame_visitor *visit;
    void *context;
    bool has_frame, has_user;
    size_t length;
    char line[RIFFLE_LONGEST_FRAME];
} reading;

static struct {
    riffle_binary binary;
    void (*dump)(int file, void *state);
    void *(*own_state)(void);
    int (*is_running)(void);
} python;

static _Thread_local reading *current;
static _Thread_local riffle_python_frame own_starter;

static bool exports(const riffle_binary *binary, const void *name)
{
    return riffle_binary_function(binary, name);
}

/* Not by pthread_once, which is a step of the program's. Threads that meet here store the same values. */
static bool has_interpreter(void)
{
    static atomic_bool was_sought;
    if (!was_sought && riffle_binary_find(&python.binary, exports, "_Py_DumpTraceback")) {
        python.dump = riffle_binary_function(&python.binary, "_Py_DumpTraceback");
        python.own_state = riffle_binary_function(&python.binary, "PyGILState_GetThisThreadState");
        python.is_running = riffle_binary_function(&python.binary, "Py_IsInitialized");
    }
    was_sought = true;
    return python.own_state && python.is_running;
}

bool riffle_python_stack_is_interpreter(const void *code)
{
    return has_interpreter() && riffle_binary_holds(&python.binary, code);
}

/* Python writes what is not ASCII as \xHH, \uHHHH or \UHHHHHHHH. Each is longer than its UTF-8. */
static void unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t digits = *from != '\\' ? 0 : from[1] == 'x' ? 2 : from[1] == 'u' ? 4 : from[1] == 'U' ? 8 : 0;
        uint32_t code = 0;
        if (digits > 0 && strspn(from + 2, "0123456789abcdef") >= digits)
            for (const char *digit = from + 2; digit < from + 2 + digits; digit++)
                code = code << 4 | (uint32_t)(*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
        if (code < 0x80) {
            *to++ = *from++;
            continue;
        }
        from += 2 + digits;
        /* A byte of a path that was no UTF-8 has become a lone surrogate. */
        uint32_t more = code >> 7 == 0xdc80 >> 7 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        *to++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
        while (more-- > 0)
            *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *to = '\0';
}

static void take_line(reading *state)
{
    unescape(state->line);
    char *path = strchr(state->line, '"'), *end = path ? strstr(path, "\", line ") : NULL;
    const char *function = end ? strstr(end, " in ") : NULL;
    if (!function)
        return;
    *end = '\0';
    riffle_python_frame frame;
    snprintf(frame.text, sizeof frame.text, RIFFLE_FRAME_FORMAT,
             (uint64_t)strtoull(end + strlen("\", line "), NULL, 10), function + strlen(" in "), path + 1);
    state->has_frame = true;
    state->has_user |= !riffle_python_is_installed(frame.text);
    state->visit(state->context, frame.text);
}

bool riffle_python_stack_takes(int32_t file, const char *bytes, size_t size)
{
    reading *state = file == NO_FILE ? current : NULL;
    for (size_t i = 0; state && i < size; i++) {
        if (bytes[i] == '\n') {
            state->line[state->length] = '\0';
            state->length = 0;
            take_line(state);
        } else if (state->length + 1 < sizeof state->line) {
            state->line[state->length++] = bytes[i];
        }
    }
    return state;
}

/* Innermost first. Once Python is ending, it may have freed this thread's state. */
static void visit_frames(frame_visitor *visit, void *context)
{
    void *thread = has_interpreter() && python.is_running() ? python.own_state() : NULL;
    if (!thread)
        return;
    int callers_errno = errno;
    reading state = {.visit = visit, .context = context}, *interrupted = current;
    current = &state;
    python.dump(NO_FILE, thread);
    current = interrupted;
    if (state.has_frame && !state.has_user && own_starter.text[0])
        visit(context, own_starter.text);
    errno = callers_errno;
}

typedef struct {
    char *text;
    size_t length, room;
} printing;

static void print_frame(void *context, const char *frame)
{
    printing *into = context;
    if (into->length + strlen(frame) < into->room)
        into->length = (size_t)(stpcpy(into->text + into->length, frame) - into->text);
}

size_t riffle_python_stack_print(char *text, size_t room)
{
    printing into = {.room = room};
    into.text = text;
    visit_frames(print_frame, &into);
    return into.length;
}

typedef struct {
    uint64_t user, package;
    bool has_user, is_importing;
} hashes;

/* Each import takes locks, and they would make a site of every line that imports. */
static void hash_frame(void *context, const char *frame)
{
    hashes *made = context;
    if (made->has_user)
        return;
    made->is_importing |= strstr(frame, "<frozen importlib") != NULL;
    made->has_user = !riffle_python_is_installed(frame);
    made->user = riffle_mix_text(0, frame);
    if (!made->package && !made->is_importing && riffle_python_is_in_package(frame))
        made->package = made->user;
}

uint64_t riffle_python_stack_hash_user(void)
{
    hashes made = {0};
    visit_frames(hash_frame, &made);
    return made.user;
}

uint64_t riffle_python_stack_hash_user_and_package(bool *is_importing)
{
    hashes made = {0};
    visit_frames(hash_frame, &made);
    *is_importing = made.is_importing;
    return made.package ? riffle_mix(made.user, made.package) : made.user;
}

static void keep_user(void *context, const char *frame)
{
    riffle_python_frame *found = context;
    if (!found->text[0] && !riffle_python_is_installed(frame))
        snprintf(found->text, sizeof found->text, "%s", frame);
}

void riffle_python_stack_find_user(riffle_python_frame *found)
{
    found->text[0] = '\0';
    visit_frames(keep_user, found);
}

void riffle_python_stack_inherit(const riffle_python_frame *starter)
{
    if (starter->text[0])
        own_starter = *starter;
}

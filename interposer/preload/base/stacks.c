/* Unwinding takes microseconds, which is too long for every allocation. So a stack is remembered with the
 * places of its return addresses, and is known again where they all still stand. That needs libgcc's unwinder
 * itself, which backtrace() loads in the same way. */
#include "interposer/preload/base/stacks.h"

#include "interposer/abi/stack_format.h"
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/python_stack.h"
#include "interposer/preload/base/real.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unwind.h>

enum { SETS = 256, WAYS = 16, KNOWN_SITES = 1 << 16, MOST_PROBES = 64, TREATMENT_BITS = 3 };

/* Enough to get out of the containers of an unoptimised C++ program. More would only split its allocations into
 * more sites. */
enum { CALLS_OF_ALLOCATION = 12 };

typedef struct {
    const char *frame; /* of riffle_stack_list */
    uint32_t depth;
    uint32_t offsets[RIFFLE_DEEPEST_STACK]; /* from there to each return address */
    void *calls[RIFFLE_DEEPEST_STACK];
} known_stack;

typedef struct {
    known_stack stack;
    const void *caller;
    bool is_plain; /* no signal's frame or other stack lies in it */
} walk;

static struct {
    atomic_flag is_taken;
    uint32_t next;
    known_stack ways[WAYS];
} sets[SETS];

_Thread_local uint64_t riffle_stack_region;

static __typeof__(_Unwind_Backtrace) *_Atomic unwind;
static __typeof__(_Unwind_GetIP) *_Atomic code_of;
static __typeof__(_Unwind_GetCFA) *_Atomic frame_of;

static bool has_unwinder(void)
{
    void *library = unwind ? NULL : RIFFLE_REAL(dlopen)("libgcc_s.so.1", RTLD_NOW);
    if (library) {
        code_of = riffle_real_dlsym()(library, "_Unwind_GetIP");
        frame_of = riffle_real_dlsym()(library, "_Unwind_GetCFA");
        unwind = riffle_real_dlsym()(library, "_Unwind_Backtrace");
    }
    return unwind;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument)
{
    walk *state = argument;
    known_stack *stack = &state->stack;
    void *call = riffle_as_pointer(code_of(context));
    if (!call)
        return _URC_END_OF_STACK;
    if (stack->depth == 0 && call != state->caller)
        return _URC_NO_REASON;
    uint64_t offset = frame_of(context) - sizeof call - (uintptr_t)stack->frame;
    state->is_plain =
        state->is_plain && offset <= UINT32_MAX && *(void *const *)(stack->frame + offset) == call;
    stack->offsets[stack->depth] = (uint32_t)offset;
    stack->calls[stack->depth++] = call;
    return stack->depth < RIFFLE_DEEPEST_STACK ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* From the inside out, so that each frame that it reads is one that the last has vouched for. */
static bool still_stands(const known_stack *stack, const char *frame, const void *caller)
{
    bool stands = stack->frame == frame && stack->calls[0] == caller;
    for (uint32_t i = 0; stands && i < stack->depth; i++)
        stands = *(void *const *)(frame + stack->offsets[i]) == stack->calls[i];
    return stands;
}

/* Not by memcpy, which a race detector would take for the program's. */
static void copy_words(void *into, const void *from, size_t size)
{
    typedef uint32_t __attribute__((may_alias)) word;
    for (size_t i = 0; i < size / sizeof(word); i++)
        ((word *)into)[i] = ((const volatile word *)from)[i];
}

uint32_t riffle_stack_list(void *calls[RIFFLE_DEEPEST_STACK], const void *caller)
{
    const char *frame = __builtin_frame_address(0);
    __typeof__(*sets) *set = &sets[riffle_mix((uintptr_t)frame, (uintptr_t)caller) % SETS];
    bool has_set = !atomic_flag_test_and_set_explicit(&set->is_taken, memory_order_acquire);
    const known_stack *found = NULL;
    for (uint32_t way = 0; has_set && way < WAYS && !found; way++)
        found = still_stands(&set->ways[way], frame, caller) ? &set->ways[way] : NULL;
    walk state;
    if (!found) {
        state = (walk){.stack.frame = frame, .caller = caller, .is_plain = true};
        if (has_unwinder())
            unwind(take_frame, &state);
        found = &state.stack;
        if (has_set && state.is_plain)
            copy_words(&set->ways[set->next++ % WAYS], found, sizeof *found);
    }
    uint32_t depth = found->depth;
    copy_words((void *)calls, (const void *)found->calls, depth * sizeof *calls);
    if (has_set)
        atomic_flag_clear_explicit(&set->is_taken, memory_order_release);
    return depth;
}

uint32_t riffle_stack_list_frames(void *calls[RIFFLE_DEEPEST_STACK], char *starts[RIFFLE_DEEPEST_STACK],
                                  const void *caller)
{
    char *frame = __builtin_frame_address(0);
    walk state = {.stack.frame = frame, .caller = caller, .is_plain = true};
    if (has_unwinder())
        unwind(take_frame, &state);
    for (uint32_t i = 0; i < state.stack.depth; i++) {
        calls[i] = state.stack.calls[i];
        starts[i] = frame + state.stack.offsets[i] + sizeof *calls;
    }
    return state.is_plain ? state.stack.depth : 0;
}

typedef struct {
    void *calls[RIFFLE_DEEPEST_STACK];
    uint32_t depth;
    uint64_t in_python; /* a hash, or 0 */
} site_calls;

static bool has_loaders_frame(const site_calls *found)
{
    static riffle_binary loader;
    static atomic_bool was_sought;
    riffle_binary own;
    /* Threads that meet here store the same values. */
    if (!was_sought && riffle_binary_find(&own, riffle_binary_holds, riffle_as_pointer(getauxval(AT_BASE))))
        loader = own;
    was_sought = true;
    for (uint32_t i = 0; i < found->depth; i++)
        if (riffle_binary_holds(&loader, found->calls[i]))
            return true;
    return false;
}

static uint64_t hash_calls(uint64_t hash, const site_calls *found)
{
    for (uint32_t i = 0; i < found->depth; i++)
        hash = (hash << 5 | hash >> 59) * 3 + (uintptr_t)found->calls[i];
    return riffle_mix(hash, 0);
}

/* Importing a framework takes a million locks, under many frames. So one that was part of an import is taken to
 * be so again, where the same calls lead to it at the same depth of the stack. */
static uint64_t hash_python(riffle_site_kind kind, const site_calls *found)
{
    enum { IN_IMPORT = 1 };
    static _Atomic uint64_t imports[KNOWN_SITES]; /* hashes of such calls */
    uint64_t calls = hash_calls((uintptr_t)found, found);
    if (kind == RIFFLE_SITE_LOCK && imports[calls % KNOWN_SITES] == calls)
        return IN_IMPORT;
    bool is_importing;
    uint64_t hash = riffle_python_stack_hash_user_and_package(&is_importing);
    if (!is_importing || kind != RIFFLE_SITE_LOCK)
        return hash;
    imports[calls % KNOWN_SITES] = calls;
    return IN_IMPORT;
}

/* Python's frames take too long for every allocation. They stand in for the interpreter's own, which change as
 * it specialises the code. */
static void list_calls(site_calls *found, riffle_site_kind kind, const void *caller)
{
    found->depth = caller ? riffle_stack_list(found->calls, caller) : 0;
    /* PyTorch's constructors take locks by 30,000 paths as it is loaded. */
    if (kind == RIFFLE_SITE_LOCK && has_loaders_frame(found)) {
        found->depth = 1;
        return;
    }
    found->in_python = caller && kind != RIFFLE_SITE_ALLOCATION ? hash_python(kind, found) : 0;
    if (kind == RIFFLE_SITE_ALLOCATION && found->depth > CALLS_OF_ALLOCATION)
        found->depth = CALLS_OF_ALLOCATION;
    for (uint32_t i = 0; found->in_python && i < found->depth; i++)
        if (riffle_python_stack_is_interpreter(found->calls[i]))
            found->depth = i;
}

/* The same in every run, wherever the libraries lie. */
static uint64_t name_calls(riffle_site_kind kind, const site_calls *found)
{
    void *const *calls = found->calls;
    uint64_t id = riffle_mix_text(kind, program_invocation_short_name) ^ found->in_python;
    for (uint32_t i = 0; i < found->depth; i++) {
        riffle_binary binary;
        if (riffle_binary_find(&binary, riffle_binary_holds, calls[i]))
            id = riffle_mix(riffle_mix_text(id, basename(binary.path)), (uintptr_t)calls[i] - binary.base);
    }
    return id;
}

uint64_t riffle_stack_site_id(riffle_site_kind kind, const void *caller)
{
    site_calls found = {0};
    list_calls(&found, kind, caller);
    return name_calls(kind, &found);
}

/* Apart, so that no other call needs its room on the stack. */
__attribute__((noinline)) static void record_site(riffle_site site, const char *name, const site_calls *found)
{
    struct {
        riffle_site site;
        char stack[RIFFLE_DEEPEST_STACK * RIFFLE_LONGEST_FRAME];
    } payload;
    payload.site = site;
    payload.site.place = riffle_place_of(NULL);
    size_t size = 0;
    for (uint32_t i = 0; i < found->depth; i++) {
        riffle_place place = riffle_place_of((const char *)found->calls[i] - 1);
        size += (size_t)snprintf(payload.stack + size, RIFFLE_LONGEST_FRAME, RIFFLE_FRAME_FORMAT, place.address,
                                 "", place.path);
    }
    if (found->in_python)
        size += riffle_python_stack_print(payload.stack + size, sizeof payload.stack - size);
    riffle_record_write(RIFFLE_CHUNK_SITE, 0, name, &payload, sizeof site + size);
}

riffle_treatment riffle_stack_site(riffle_site_kind kind, const void *caller, const char *name)
{
    static _Atomic uint64_t known[KNOWN_SITES]; /* a hash of the calls, and in its low bits the treatment */
    const riffle_selection *selection = riffle_selection_get();
    if (!selection)
        return RIFFLE_AMPLIFY;
    /* A run that repeats launches treats all sites alike, and other runs list them. */
    if (selection->most_repeats > 0)
        return (riffle_treatment)selection->others;
    site_calls found = {0};
    list_calls(&found, kind, caller);
    uint64_t hash = hash_calls(kind ^ found.in_python, &found) >> TREATMENT_BITS;
    size_t place = hash % KNOWN_SITES;
    for (uint32_t probes = 0; known[place] && probes < MOST_PROBES; probes++, place = (place + 1) % KNOWN_SITES)
        if (known[place] >> TREATMENT_BITS == hash)
            return (riffle_treatment)(known[place] % (1 << TREATMENT_BITS));
    int callers_errno = errno;
    riffle_site site = {.id = name_calls(kind, &found), .kind = kind, .caller = riffle_stack_region};
    riffle_treatment treatment = riffle_selection_treatment(site.id);
    known[place] = hash << TREATMENT_BITS | treatment;
    record_site(site, name, &found);
    errno = callers_errno;
    return treatment;
}

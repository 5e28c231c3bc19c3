/* Takes the calls that the guard's filter has trapped through the view: those that libc makes within itself,
 * and those of a program that makes its own. */
#include "interposer/preload/base/signals.h"
#include "interposer/preload/files/stand_ins.h"
#include "interposer/preload/files/start/start.h"
#include "interposer/preload/files/start/variables.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

static bool has_started;

/* Without the loader's lock. libc's code lies before its dynamic section. */
static bool is_in_libc(uintptr_t code)
{
    for (const struct link_map *binary = _r_debug.r_map; binary; binary = binary->l_next)
        if (strcmp(basename(binary->l_name), "libc.so.6") == 0)
            return code >= binary->l_addr && code < (uintptr_t)binary->l_ld;
    return false;
}

/* The filter cannot trap what such code reads, so riffle cannot vouch that it saw what it wrote. */
static void mark_bare_change(const int64_t arguments[6], int64_t number)
{
    riffle_call *call = riffle_call_open((riffle_guest){0}, number, arguments);
    riffle_entry *entry = call && riffle_call_find(call, RIFFLE_FOLLOWS) == 0 ? &call->first : NULL;
    if (entry && !entry->is_outside && entry->is_diverted) {
        riffle_path_make(entry->given, "%s %s", riffle_guest_name(entry->spare, entry->guest), entry->seen);
        riffle_view_add_mark(entry->spare, RIFFLE_VIEW_BARE, entry->seen, entry->given);
    }
    riffle_call_close(call);
}

/* Code that wrote a file through libc reads through libc too, even if it renames by a call of its own, as
 * Rust's tempfile does. Had it opened the file by itself, that would have left a mark. */
static bool moves_written_file(const int64_t arguments[6], int64_t number)
{
    riffle_call *call = riffle_call_open((riffle_guest){0}, number, arguments);
    bool does = call && call->kind->second_path && riffle_call_find(call, RIFFLE_NAMES_LINK_ITSELF) == 0 &&
                call->first.is_own && S_ISREG(call->first.status.st_mode);
    riffle_call_close(call);
    return does;
}

static bool take_trap(const siginfo_t *info, ucontext_t *context)
{
    if (!riffle_filter_has_sent(info))
        return false;
    greg_t *registers = context->uc_mcontext.gregs;
    int64_t arguments[6] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
                            registers[REG_R8]};
    /* A sanitizer that is starting tries a temporary file, and does without. Nothing may call into it yet. */
    if (!environ || !(has_started || is_in_libc((uintptr_t)info->si_call_addr)) || !riffle_view_is_active()) {
        registers[REG_RAX] = -EACCES;
        return true;
    }
    int callers_errno = errno;
    bool needs_mark =
        !is_in_libc((uintptr_t)info->si_call_addr) && !moves_written_file(arguments, info->si_syscall);
    int64_t result = riffle_files_call(info->si_syscall, arguments);
    registers[REG_RAX] = result < 0 ? -errno : result;
    if (result >= 0 && needs_mark)
        mark_bare_change(arguments, info->si_syscall);
    errno = callers_errno;
    return true;
}

void riffle_traps_expect(void)
{
    if (!riffle_filter_ask())
        return;
    riffle_signals_borrow(SIGSYS, take_trap);
    riffle_signals_keep_deliverable(SIGSYS);
}

/* A rank that a batch system's daemon has started does not descend from the guard. */
void riffle_traps_start(void)
{
    riffle_variables_remember();
    if (riffle_view_is_active() && !riffle_filter_ask() && riffle_filter_install() == 0)
        riffle_traps_expect();
    has_started = true;
}

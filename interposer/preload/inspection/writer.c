/* Finds who changes one word. Debug registers need privileges, so its page is made read-only instead, and each
 * store to that page is let through as a single step. */
#include "interposer/preload/inspection/steps.h"

#include "interposer/preload/base/detector.h"
#include "interposer/preload/base/kernel.h"
#include "interposer/preload/base/signals.h"
#include "interposer/preload/threads/whereabouts.h"

#include <sys/mman.h>

enum { PAGE = 4096, RED_ZONE = 128, TRAP_FLAG = 0x100, LOCK_PREFIX = 0xf0, OPERAND_SIZE_PREFIX = 0x66 };

/* A step takes about 10 microseconds, and a stack ten times that. After these, the last change seen stands. */
enum { MOST_STEPS = 50000, MOST_STACKS = 500 };

static memory_area word;
static char *page; /* NULL unless it is being watched */
static uint64_t value;
static uint32_t steps, stacks;
static const uint8_t *last_store;
static int64_t last_thread, last_unguarded_thread;

static struct {
    riffle_writer facts;
    riffle_whereabouts stacks;
} entry;

static _Thread_local struct {
    const uint8_t *store; /* the instruction that is being let through */
    greg_t stack_pointer;
    bool was_traced;
} own;

static uint64_t read_word(void)
{
    uint64_t read = 0;
    area_copy(&read, &word, 0, word.size);
    return read;
}

static void protect(int32_t protection)
{
    RIFFLE_KERNEL(mprotect, page, PAGE, protection);
}

static bool take_fault(const siginfo_t *info, ucontext_t *context)
{
    if (!page || info->si_code != SEGV_ACCERR || (uintptr_t)info->si_addr - (uintptr_t)page >= PAGE)
        return false;
    greg_t *registers = context->uc_mcontext.gregs;
    protect(PROT_READ | PROT_WRITE);
    own.store = riffle_as_pointer((uint64_t)registers[REG_RIP]);
    own.stack_pointer = registers[REG_RSP];
    own.was_traced = registers[REG_EFL] & TRAP_FLAG;
    registers[REG_EFL] |= TRAP_FLAG;
    return true;
}

static void note_change(const uint8_t *store)
{
    riffle_writer *facts = &entry.facts;
    int64_t thread = RIFFLE_KERNEL(gettid, 0);
    facts->is_atomic = store[store[0] == OPERAND_SIZE_PREFIX] == LOCK_PREFIX;
    facts->holds_lock = riffle_inspection_locks_held > 0;
    facts->is_shared |= last_thread && last_thread != thread;
    last_thread = thread;
    if (!facts->is_atomic && !facts->holds_lock) {
        facts->is_unguarded |= last_unguarded_thread && last_unguarded_thread != thread;
        last_unguarded_thread = thread;
    }
    if (store == last_store)
        return;
    last_store = store;
    stacks++;
    entry.stacks.length = facts->first_stack_size;
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_whereabouts_add_native(&entry.stacks);
    riffle_detector_look_away(was_looking_away);
}

static bool take_trap(const siginfo_t *info, ucontext_t *context)
{
    (void)info;
    const uint8_t *store = own.store;
    /* The watchdog may be stepping through a handler, whose frame lies below the red zone. */
    if (!store || own.stack_pointer - context->uc_mcontext.gregs[REG_RSP] > RED_ZONE)
        return false;
    own.store = NULL;
    if (page && read_word() != value) {
        value = read_word();
        note_change(store);
    }
    if (page && ++steps < MOST_STEPS && stacks < MOST_STACKS)
        protect(PROT_READ);
    if (!own.was_traced)
        context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    return !own.was_traced;
}

static void find_word(void *context, const memory_area *area)
{
    const riffle_inspection *wanted = context;
    if (area->number != wanted->area || wanted->offset >= area->size)
        return;
    word = *area;
    word.start += wanted->offset;
    word.size = wanted->size < area->size - wanted->offset ? wanted->size : area->size - wanted->offset;
    entry.facts.area_size = area->size;
}

static void begin_phase(const riffle_inspection *wanted, uint64_t phase, uint64_t visit)
{
    (void)phase;
    areas_visit_all(find_word, (void *)wanted);
    if (!word.start)
        return;
    /* This loads the unwinder, which a signal handler cannot do. */
    riffle_whereabouts_add_native(&entry.stacks);
    entry.stacks.length = 0;
    for (uint32_t i = 0; i < word.depth; i++)
        riffle_whereabouts_add(&entry.stacks, (const char *)word.calls[i] - 1);
    if (word.depth == 0)
        riffle_whereabouts_add(&entry.stacks, word.start);
    entry.facts.visit = visit;
    entry.facts.first_stack_size = entry.stacks.length;
    /* The variable is worth knowing even if the program does not survive the watch. */
    inspection_record(&entry, sizeof entry.facts + entry.stacks.length);
    /* MPI has the kernel store for it, and a thread that goes on running needs its stack. */
    if (inspection_visit_kind == RIFFLE_VISIT_CALL ||
        (inspection_visit_kind == RIFFLE_VISIT_THREADS && word.number < RIFFLE_FIRST_STATIC_AREA))
        return;
    value = read_word();
    page = word.start - (uintptr_t)word.start % PAGE;
    riffle_signals_borrow_first(SIGSEGV, take_fault);
    riffle_signals_borrow_first(SIGTRAP, take_trap);
    protect(PROT_READ);
}

static void end_phase(const riffle_inspection *wanted, uint64_t phase, uint64_t visit)
{
    (void)wanted, (void)phase;
    if (!page)
        return;
    protect(PROT_READ | PROT_WRITE);
    page = NULL;
    entry.facts.visit = visit;
    inspection_record(&entry, sizeof entry.facts + entry.stacks.length);
}

const inspection_step step_of_writer = {begin_phase, end_phase};

/* Makes the processor's cycle counter one more held clock, with a cycle to the nanosecond. Each reading traps,
 * which costs microseconds, so only a token that asks for it gets this. */
#include "interposer/preload/base/binaries.h"
#include "interposer/preload/base/counter_trap.h"
#include "interposer/preload/base/infrastructure.h"
#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"
#include "interposer/preload/base/signals.h"
#include "interposer/preload/clock/clock.h"

#include <sys/auxv.h>

enum { RDTSC_LENGTH = 2, RDTSCP_LENGTH = 3 };

/* The kernel's code for the real clocks, which reads the counter too. */
static riffle_binary vdso;

/* 0 for any other instruction. */
static uint32_t reading_length(const uint8_t *code)
{
    if (code[0] != 0x0f)
        return 0;
    return code[1] == 0x31 ? RDTSC_LENGTH : code[1] == 0x01 && code[2] == 0xf9 ? RDTSCP_LENGTH : 0;
}

static uint64_t read_real(uint32_t length, uint32_t *processor)
{
    riffle_counter_trap_set(false);
    uint64_t cycles = length == RDTSCP_LENGTH ? __builtin_ia32_rdtscp(processor) : __builtin_ia32_rdtsc();
    riffle_counter_trap_set(true);
    return cycles;
}

static uint64_t read_held(const void *code)
{
    riffle_record_saw(RIFFLE_SAW_COUNTER);
    return (uint64_t)riffle_clock_read_cycles(code);
}

static bool take_trap(const siginfo_t *info, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *code = riffle_as_pointer(registers[REG_RIP]);
    uint32_t length = info->si_code == SI_KERNEL ? reading_length(code) : 0, processor = 0;
    if (length == 0)
        return false;
    bool is_real = riffle_binary_holds(&vdso, code) || riffle_is_infrastructure(code);
    uint64_t cycles = is_real ? read_real(length, &processor) : read_held(code);
    registers[REG_RAX] = (greg_t)(cycles & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(cycles >> 32);
    if (length == RDTSCP_LENGTH)
        registers[REG_RCX] = processor;
    registers[REG_RIP] += length;
    return true;
}

void riffle_counter_start(void)
{
    if (!riffle_clock_is_held() || !riffle_run_token()->holds_counter || riffle_is_tool_process())
        return;
    const ElfW(Ehdr) *header = riffle_as_pointer((int64_t)getauxval(AT_SYSINFO_EHDR));
    if (header)
        vdso = (riffle_binary){.base = (uintptr_t)header,
                               .segments = (const void *)((const char *)header + header->e_phoff),
                               .segment_count = header->e_phnum};
    riffle_signals_borrow(SIGSEGV, take_trap);
    riffle_signals_keep_deliverable(SIGSEGV);
    riffle_counter_trap_set(true);
}

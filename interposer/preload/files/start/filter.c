#include "interposer/preload/files/start/start.h"

#include "interposer/preload/files/view/call.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

/* A jump reaches 255 instructions, so the program is no longer than that. */
enum { MOST_INSTRUCTIONS = 255 };

/* The filter ends with these, at fixed distances from its end. */
enum { CHECK_OPEN, CHECK_OPENAT = 2, CHECK_PASS = 4, TRAP = 9, ANSWER, REFUSE, ALLOW, TAIL_LENGTH };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define LOAD_HIGH_HALF(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + 4)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define JUMP(at, test, value, if_so, if_not)                                           \
    BPF_JUMP(BPF_JMP | BPF_K | (test), (uint32_t)(value), (uint8_t)((if_so) - (at)-1), \
             (uint8_t)((if_not) - (at)-1))

#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)

static const struct sock_filter tail[TAIL_LENGTH] = {
    [CHECK_OPEN] = LOAD(args[1]),
    JUMP(1, BPF_JSET, WRITING_FLAGS, CHECK_PASS, ALLOW),
    [CHECK_OPENAT] = LOAD(args[2]),
    JUMP(3, BPF_JSET, WRITING_FLAGS, CHECK_PASS, ALLOW),
    [CHECK_PASS] = LOAD_HIGH_HALF(args[5]),
    JUMP(5, BPF_JEQ, RIFFLE_KERNEL_PASS >> 32, 6, TRAP),
    LOAD(args[5]),
    JUMP(7, BPF_JEQ, RIFFLE_KERNEL_PASS, ALLOW, 8),
    JUMP(8, BPF_JEQ, RIFFLE_FILTER_QUESTION, ANSWER, TRAP),
    [TRAP] = RETURN(SECCOMP_RET_TRAP | RIFFLE_FILTER_SIGN),
    [ANSWER] = RETURN(SECCOMP_RET_ERRNO | RIFFLE_FILTER_SIGN),
    [REFUSE] = RETURN(SECCOMP_RET_ERRNO | ENOSYS),
    [ALLOW] = RETURN(SECCOMP_RET_ALLOW),
};
_Static_assert(RIFFLE_KERNEL_PASS >> 32 == RIFFLE_FILTER_QUESTION >> 32, "the filter tests one high half");

/* Where in the tail a call goes. Those that reach files by ways that the view cannot follow are refused as an
 * older kernel would, which their callers must expect. */
static uint32_t place_for(int64_t number)
{
    const riffle_call_kind *kind = riffle_call_kind_of(number);
    if (number == SYS_io_uring_setup || number == SYS_open_by_handle_at)
        return REFUSE;
    if (!kind || kind->changes == RIFFLE_CHANGES_NOTHING)
        return ALLOW;
    return number == SYS_open ? CHECK_OPEN : number == SYS_openat ? CHECK_OPENAT : CHECK_PASS;
}

int64_t riffle_filter_install(void)
{
    enum { HEAD_LENGTH = 4 };
    uint32_t end = HEAD_LENGTH + 1;
    for (int64_t number = 0; number <= RIFFLE_LAST_KNOWN_CALL; number++)
        end += place_for(number) != ALLOW;
    struct sock_filter program[MOST_INSTRUCTIONS] = {
        LOAD(arch), JUMP(1, BPF_JEQ, AUDIT_ARCH_X86_64, 2, end + REFUSE), LOAD(nr),
        JUMP(3, BPF_JGT, RIFFLE_LAST_KNOWN_CALL, end + REFUSE, HEAD_LENGTH)};
    uint32_t at = HEAD_LENGTH;
    for (int64_t number = 0; number <= RIFFLE_LAST_KNOWN_CALL; number++) {
        if (place_for(number) != ALLOW) {
            program[at] = (struct sock_filter)JUMP(at, BPF_JEQ, number, end + place_for(number), at + 1);
            at++;
        }
    }
    program[at++] = tail[ALLOW];
    for (uint32_t i = 0; i < TAIL_LENGTH; i++)
        program[at++] = tail[i];

    struct sock_fprog whole = {(uint16_t)at, program};
    RIFFLE_KERNEL(prctl, PR_SET_NO_NEW_PRIVS, 1);
    /* Without the flag, kernels before 5.16 slow every filtered process down. gVisor does not know it. */
    int64_t status = RIFFLE_KERNEL(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &whole);
    return status == -EINVAL ? RIFFLE_KERNEL(seccomp, SECCOMP_SET_MODE_FILTER, 0, &whole) : status;
}

/* For stand-ins: the functions that a preloaded library offers in place of libc's, or another library's. */
#ifndef RIFFLE_BASE_REAL_H
#define RIFFLE_BASE_REAL_H

/* Marks what a preloaded library offers to the program. Everything else is hidden. */
#define RIFFLE_EXPORT __attribute__((visibility("default")))
#define RIFFLE_ALIASES(original, ...) \
    RIFFLE_EXPORT __attribute__((alias(#original))) __typeof__(original) __VA_ARGS__;
#define RIFFLE_ALIAS(name, original) RIFFLE_ALIASES(original, name)
/* The same function under a name whose declaration differs, as for large-file or fortified programs. */
#define RIFFLE_OTHER_NAME(name, original) __asm__(".globl " #name "\n.set " #name ", " #original);

/* Takes the parentheses off a macro's list of parameters or arguments. */
#define SPREAD(...) __VA_ARGS__

/* dlopen and dlsym search from their caller, whom they know by the return address. So their stand-ins must end
 * in a jump, which C cannot promise. `choose` gets the two arguments and the caller, and says where to jump. */
/* clang-format off */
#define RIFFLE_EXPORT_BY_JUMP(name, choose) \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" \
            "endbr64\nsubq $24, %rsp\n.cfi_adjust_cfa_offset 24\n" \
            "movq %rdi, (%rsp)\nmovq %rsi, 8(%rsp)\nmovq 24(%rsp), %rdx\ncall " #choose "\n" \
            "movq (%rsp), %rdi\nmovq 8(%rsp), %rsi\n" \
            "addq $24, %rsp\n.cfi_adjust_cfa_offset -24\njmp *%rax\n" \
            ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection");
/* clang-format on */

typedef struct {
    void *_Atomic function;
    const char *name;
} riffle_real;

/* The function that a stand-in of that name hides. The linker gathers these in one section. */
#define RIFFLE_REAL(function_name) ((__typeof__(function_name) *)RIFFLE_REAL_NAMED(#function_name))
#define RIFFLE_REAL_NAMED(text)                                                                  \
    __extension__({                                                                              \
        static riffle_real real_cache __attribute__((section("riffle_reals"))) = {.name = text}; \
        riffle_real_find(&real_cache);                                                           \
    })

void *riffle_real_find(riffle_real *real);

/* For the start of the process. Later on, dlsym could wipe an error that the program has yet to read, or wait
 * for a lock that the caller holds, as LeakSanitizer does malloc's. */
void riffle_real_find_all(void);

/* dlsym cannot find itself that way. */
typedef void *riffle_lookup(void *library, const char *name);
riffle_lookup *riffle_real_dlsym(void);

#endif

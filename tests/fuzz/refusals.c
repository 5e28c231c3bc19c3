#include "tests/fuzz/refusals.h"

#include "sweep/execute/current.h"

#include <stdlib.h>

jmp_buf refusal;

_Noreturn void refuse(const char *format, ...) __asm__("__wrap_fail");

void refuse(const char *format, ...)
{
    (void)format;
    longjmp(refusal, 1);
}

static void close_store(void)
{
    store_close(&current_store);
}

sweep_store *fuzz_open_store(void)
{
    static char *folder;
    if (!folder) {
        folder =
            need(mkdtemp(format_text("%s/riffle-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp")));
        remove(folder);
        atexit(close_store);
    }
    close_store();
    if (!store_claim(&current_store, folder))
        abort();
    store_begin(&current_store);
    return &current_store;
}

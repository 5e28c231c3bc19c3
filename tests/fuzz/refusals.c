#include "tests/fuzz/refusals.h"

#include <stdlib.h>

jmp_buf refusal;
static sweep_store store;

_Noreturn void refuse(const char *format, ...) __asm__("__wrap_fail");

void refuse(const char *format, ...)
{
    (void)format;
    longjmp(refusal, 1);
}

static void close_store(void)
{
    store_close(&store);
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
    if (!store_claim(&store, folder))
        abort();
    store_begin(&store);
    return &store;
}

/* Sets ThreadSanitizer up to be silent. It reads its options before any code can run, and detectors differ in
 * the history_size that they take, so `riffle cc --races` links one of two files, by naming its `marker`. */
#ifndef RIFFLE_RACES_OPTIONS_H
#define RIFFLE_RACES_OPTIONS_H

/* riffle turns report_bugs on. The runtime drops repeated reports itself, so that it can count them. */
#define OPTIONS                                                                                   \
    "report_bugs=0:exitcode=0:atexit_sleep_ms=0:symbolize=0:suppress_equal_stacks=0:"             \
    "suppress_equal_addresses=0:detect_deadlocks=0:report_thread_leaks=0:report_signal_unsafe=0:" \
    "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1:die_after_fork=0:"

#define DEFINE_OPTIONS(marker, history)                                                   \
    __attribute__((visibility("hidden"))) const char marker = 1;                          \
    __attribute__((visibility("default"), used)) const char *__tsan_default_options(void) \
    {                                                                                     \
        return OPTIONS history;                                                           \
    }

#endif

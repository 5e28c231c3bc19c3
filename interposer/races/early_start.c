/* clang's shared detector does not start itself before the C++ library's constructors call into it. Only an
 * executable may have this section. */
void __tsan_init(void);

__attribute__((section(".preinit_array"), used,
               visibility("hidden"))) void (*const riffle_races_early_start)(void) = __tsan_init;

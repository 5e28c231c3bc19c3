/* What `riffle cc --races` adds to a compiler's command line. */
#ifndef RIFFLE_CC_RACE_BUILD_H
#define RIFFLE_CC_RACE_BUILD_H

#include "common/base/text.h"
#include "interposer/compile/cc/compiler.h"

/* `given` is the user's command. Fails for a compiler that has no ThreadSanitizer. */
void race_build_add_flags(string_list *command, char *const *given, riffle_compiler_job job);

#endif

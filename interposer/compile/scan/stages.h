/* The stages that each source goes through. */
#ifndef RIFFLE_SCAN_STAGES_H
#define RIFFLE_SCAN_STAGES_H

#include "interposer/compile/scan/flags.h"
#include "interposer/compile/scan/results.h"
#include "interposer/compile/scan/rewrite.h"

/* Runs libclang. Returns NULL, or why there is no unit. With `sees_marks`, riffle.h's macros are what they are
 * in a real build, and not the plain code. */
char *parse_unit(unit *into, named_source source, const build_flags *flags, bool sees_marks);

/* Goes through the unit's functions. With a plan, it adds the loops to that and checks no rule. */
void analysis_run(scan_results *into, rewrite_plan *plan, unit *parsed);

/* `riffle cc --loops`: rewrites the command's sources in memory, and becomes the compiler. */
_Noreturn void compile_with_loops(char **command);

#endif

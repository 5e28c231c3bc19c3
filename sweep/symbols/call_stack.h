/* Names the calls that a run has told of: see interposer/abi/stack_format.h. */
#ifndef RIFFLE_SYMBOLS_CALL_STACK_H
#define RIFFLE_SYMBOLS_CALL_STACK_H

#include "sweep/symbols/symbols.h"

/* Innermost first, with inlined calls, up to `main`. Python's frames stand in for its interpreter's. */
source_place_list call_stack_name(symbol_cache *cache, const char *text);

/* The user's line in Python, or else the innermost in the program itself, or else that call's function. All
 * zeros for none. */
source_place call_stack_users_call(symbol_cache *cache, const char *text);

/* The innermost call outside the runtimes of C and C++, as a site of that kind. Its function is NULL for none.
 */
named_site call_stack_innermost(symbol_cache *cache, const char *text, riffle_site_kind kind);

/* The innermost line of Python's in an installed package, if it lies inside the user's own. Else all zeros. */
source_place call_stack_packages_line(const char *text);

/* The innermost native line that is not the system's, in the program or a library. All zeros for none. */
source_place call_stack_first_line(symbol_cache *cache, const char *text);

#endif

/* The real OpenMP runtimes in this process. Python's wheels bring renamed copies, often several, so a runtime
 * is known by what it exports and not by its name. */
#ifndef RIFFLE_OPENMP_RUNTIMES_H
#define RIFFLE_OPENMP_RUNTIMES_H

#include "interposer/preload/base/binaries.h"

bool riffle_runtimes_is_openmp_name(const char *name);

/* Whether one of them exports this function. */
bool riffle_runtimes_export(const char *name);

/* Whether this address is in one of them. */
bool riffle_runtimes_hold(const void *address);

/* Whether one of them is LLVM's or Intel's, whose settings differ from libgomp's. */
bool riffle_runtimes_include_llvms(void);

/* riffle's own function of that name, or NULL. */
void *riffle_runtimes_stand_in(const char *name);

/* What the program gets in place of a real runtime's function, or NULL where it keeps that. Each library
 * defines this: the one that amplifies gives riffle's own, or one that ends the run as untested. */
void *riffle_runtimes_replacement_hook(const char *name);

/* What has been found for one entry point. All zeros at first. */
typedef struct riffle_binding riffle_binding;
typedef riffle_binding *_Atomic riffle_bindings;

/* The function that this code would have called without riffle. Ends the run where there is none. */
void *riffle_runtimes_real(riffle_bindings *known, const char *name, const void *caller);

#endif

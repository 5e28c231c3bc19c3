/* Decides what may be done to each function, from its instructions and those of all that it calls. */
#ifndef RIFFLE_PTX_LEGALITY_H
#define RIFFLE_PTX_LEGALITY_H

#include "interposer/abi/twin_format.h"
#include "interposer/ptx/module.h"

/* Sets every function's traits. `is_relocatable` where other files may be linked with this one. */
void ptx_legality_decide(const ptx_module *module, bool is_relocatable);

#define PTX_INDICES "%tid.x %tid.y %tid.z %ctaid.x %ctaid.y %ctaid.z"

/* A twin naps before every atomic, and after these. */
bool ptx_naps_after(const ptx_token *opcode);

/* A function that another file defines, and that is not one of CUDA's own. */
bool ptx_is_foreign(const ptx_function *function);

/* Whether a twin calls this function's twin in its place. */
bool ptx_is_called_as_twin(const ptx_function *function);

#endif

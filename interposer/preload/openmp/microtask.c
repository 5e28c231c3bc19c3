#include "interposer/preload/openmp/microtask.h"

#include "interposer/preload/base/record.h"

enum { MOST_ARGUMENTS = RIFFLE_REGISTER_ARGUMENTS + RIFFLE_STACK_ARGUMENTS };

void riffle_microtask_read(riffle_microtask *call, riffle_microtask_body *body, int32_t count,
                           va_list arguments)
{
    if (count > MOST_ARGUMENTS)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED,
                           "riffle does not support a region that shares over %d variables (__kmpc_fork_call)",
                           MOST_ARGUMENTS);
    call->body = body;
    for (int32_t i = 0; i < count; i++)
        *(i < RIFFLE_REGISTER_ARGUMENTS ? &call->first[i] : &call->rest.words[i - RIFFLE_REGISTER_ARGUMENTS]) =
            va_arg(arguments, void *);
}

void riffle_microtask_call(const riffle_microtask *call, int32_t *global_thread, int32_t *team_thread)
{
    call->body(global_thread, team_thread, call->first[0], call->first[1], call->first[2], call->first[3],
               call->rest);
}

riffle_region_body *riffle_microtask_site(const riffle_microtask *call)
{
    return (riffle_region_body *)(void (*)(void))call->body;
}

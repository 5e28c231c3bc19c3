#include "interposer/preload/files/stand_ins.h"

#include "interposer/preload/base/detector.h"

int64_t riffle_files_result(int64_t result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

static int64_t make(riffle_call *call)
{
    int64_t result = call->kind->before(call);
    if (result != RIFFLE_CALL_GOES_ON)
        return result;
    /* It alone has six arguments, and the guard lets it be. */
    result = call->number == SYS_sendto ? riffle_kernel_call(call->number, call->arguments)
                                        : riffle_kernel_call_with_pass(call->number, call->arguments);
    return call->kind->after ? call->kind->after(call, result) : result;
}

int64_t riffle_files_call(int64_t number, const int64_t arguments[6])
{
    int callers_errno = errno;
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_call *call = riffle_call_open((riffle_guest){0}, number, arguments);
    if (call && call->kind->changes != RIFFLE_CHANGES_NOTHING)
        call->date = riffle_files_date_hook();
    int64_t result = call ? make(call) : -ENOMEM;
    riffle_call_close(call);
    riffle_detector_look_away(was_looking_away);
    errno = callers_errno;
    return riffle_files_result(result);
}

riffle_call *riffle_files_find(const char **path)
{
    if (!*path || !riffle_view_is_active())
        return NULL;
    bool was_looking_away = riffle_detector_look_away(true);
    riffle_call *call = riffle_call_open((riffle_guest){0}, SYS_execve, (int64_t[6]){(int64_t)*path});
    *path =
        call && call->kind->before(call) == RIFFLE_CALL_GOES_ON ? riffle_as_pointer(call->arguments[0]) : "";
    riffle_detector_look_away(was_looking_away);
    return call;
}

/* What the view does before and after each kind of call: see call.h. */
#ifndef RIFFLE_VIEW_HANDLERS_H
#define RIFFLE_VIEW_HANDLERS_H

#include "interposer/preload/files/view/call.h"

typedef int64_t riffle_before_call(riffle_call *call);
typedef int64_t riffle_after_call(riffle_call *call, int64_t result);

/* reading.c */
riffle_before_call riffle_before_look, riffle_before_look_at_attributes, riffle_before_exec, riffle_before_stat,
    riffle_before_readlink, riffle_before_getcwd, riffle_before_getdents;
riffle_after_call riffle_after_stat, riffle_after_statx, riffle_after_getdents;

/* writing.c */
riffle_before_call riffle_before_open, riffle_before_openat2, riffle_before_make, riffle_before_set_attributes,
    riffle_before_truncate, riffle_before_watch;
riffle_after_call riffle_after_change;

/* names.c */
riffle_before_call riffle_before_remove, riffle_before_rename, riffle_before_link;

/* sockets.c */
riffle_before_call riffle_before_bind, riffle_before_connect, riffle_before_socket_name;
riffle_after_call riffle_after_bind, riffle_after_connect, riffle_after_socket_name;

/* ipc.c */
riffle_before_call riffle_before_ipc_key, riffle_before_queue_name, riffle_before_flock;

#endif

/* What each helper executable is made of: main.c, and one file that defines helper_read. For what they say to
 * riffle, see sweep/formats/readers/containers.h. Riffle ends a helper that sends too much. */
#ifndef RIFFLE_HELPERS_HELPER_H
#define RIFFLE_HELPERS_HELPER_H

#include "sweep/formats/readers/containers.h"

/* The way to riffle, while one file is read. */
typedef struct {
    FILE *stream;
    member_id members;
} helper_reply;

/* `path` is among riffle's scratch files, and so is that path with any suffix. */
bool helper_read(helper_reply *reply, const char *path, problem *damage);

/* A library believes a damaged count, and would fill the machine's memory. After this it gets only so much
 * more: 256 MiB, and that many times the file's size. */
void helper_limit_memory(const char *path, uint64_t times);

/* These three are those of a member_sink. */
member_id reply_begin(helper_reply *reply, const char *name, value_type type, array_shape shape);
void reply_write(helper_reply *reply, member_id member, const void *bytes, size_t size);
void reply_end(helper_reply *reply, member_id member);

void reply_left_out(helper_reply *reply, const char *name);
void reply_undecoded(helper_reply *reply, const char *name, const char *needs);
void reply_busy(helper_reply *reply);

#endif

/* Which files --exclude and --decode name. A glob is a shell's, but its wildcards match '/' too. It matches a
 * path if it matches any run of the path's components, so "*.log" and "tmp" both match "run/tmp/a.log". */
#ifndef RIFFLE_EXECUTE_GLOBS_H
#define RIFFLE_EXECUTE_GLOBS_H

#include "sweep/model/options.h"

/* A glob that starts with a slash is held against `absolute`, unless that is NULL. */
bool globs_exclude_file(const sweep_options *options, const char *path, const char *absolute);

/* Only a glob with a colon can, so that a pattern meant for files never takes a dataset or a column. */
bool globs_exclude_member(const sweep_options *options, const char *label);

/* The command of the first --decode that matches, or NULL. */
const char *globs_find_decoder(const sweep_options *options, const char *path, const char *absolute);

#endif

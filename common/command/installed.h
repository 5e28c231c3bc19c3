/* Finds riffle's other files from its executable, so that an installed tree can be moved. */
#ifndef RIFFLE_COMMAND_INSTALLED_H
#define RIFFLE_COMMAND_INSTALLED_H

/* From a path below the prefix. The caller frees both results. The first fails where the second gives NULL: for
 * a missing file. */
char *installed_path(const char *relative);
char *installed_optional(const char *relative);

#endif

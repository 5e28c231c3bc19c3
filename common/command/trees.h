#ifndef RIFFLE_COMMAND_TREES_H
#define RIFFLE_COMMAND_TREES_H

/* Removes as much as it can, read-only directories too, and follows no link. */
void remove_tree(const char *path);

#endif

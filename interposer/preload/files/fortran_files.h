/* gfortran opens even its inputs for writing, which would copy each into the view. They are opened for reading,
 * and copied only if a write comes. */
#ifndef RIFFLE_FILES_FORTRAN_FILES_H
#define RIFFLE_FILES_FORTRAN_FILES_H

/* Returns -1 where the file must be opened as usual. */
int riffle_fortran_open_lazily(const void *caller, const char *path, int flags);

#endif

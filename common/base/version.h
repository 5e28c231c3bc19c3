#ifndef RIFFLE_BASE_VERSION_H
#define RIFFLE_BASE_VERSION_H

#define RIFFLE_VERSION "0.1.0"

/* The "format" of what the commands print as JSON. Fields may be added without changing it. */
enum { RIFFLE_JSON_FORMAT = 1 };

#endif

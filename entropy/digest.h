/* A 128-bit fingerprint, for telling orders and outputs apart. Deliberate collisions are possible. */
#ifndef RIFFLE_ENTROPY_DIGEST_H
#define RIFFLE_ENTROPY_DIGEST_H

#include <stddef.h>
#include <stdint.h>

enum { RIFFLE_DIGEST_TEXT_SIZE = 33 };

/* All zeros is the digest of nothing. The result does not depend on how the bytes are split between calls. */
typedef struct {
    uint64_t lane[2];
    uint64_t pending, length;
} riffle_digest;

void riffle_digest_add(riffle_digest *digest, const void *bytes, size_t size);
void riffle_digest_format(char text[RIFFLE_DIGEST_TEXT_SIZE], const riffle_digest *digest);

/* A total order, for qsort; 0 for digests of the same bytes. */
int riffle_digest_compare(const void *first, const void *second);

#endif

#include "entropy/digest.h"

#include "scheduler/philox.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Invertible for a given word, so no step forgets what came before it. */
static void absorb(riffle_digest *digest, uint64_t word)
{
    uint64_t mixed = riffle_mix(digest->lane[0], word);
    digest->lane[0] = digest->lane[1] + mixed;
    digest->lane[1] = (mixed << 29 | mixed >> 35) ^ word;
}

void riffle_digest_add(riffle_digest *digest, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    while (size > 0) {
        size_t taken = digest->length % 8 == 0 && size >= 8 ? 8 : 1;
        if (taken == 8)
            memcpy(&digest->pending, next, 8);
        else
            digest->pending |= (uint64_t)*next << (digest->length % 8 * 8);
        next += taken;
        size -= taken;
        digest->length += taken;
        if (digest->length % 8 == 0) {
            absorb(digest, digest->pending);
            digest->pending = 0;
        }
    }
}

void riffle_digest_format(char text[RIFFLE_DIGEST_TEXT_SIZE], const riffle_digest *digest)
{
    riffle_digest last = *digest;
    absorb(&last, last.pending);
    absorb(&last, last.length);
    absorb(&last, 0);
    snprintf(text, RIFFLE_DIGEST_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, last.lane[0], last.lane[1]);
}

int riffle_digest_compare(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(riffle_digest));
}

/* Whatever parses as a token prints as the same bytes. */
#include "scheduler/token.h"
#include "tests/fuzz/refusals.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    riffle_token token;
    char text[RIFFLE_TOKEN_SIZE];
    if (riffle_token_parse(&token, (const char *)bytes, size))
        return 0;
    riffle_token_format(text, &token);
    if (strlen(text) != size || memcmp(text, bytes, size) != 0 || token.team < 1 ||
        token.team > RIFFLE_MAX_TEAM)
        abort();
    return 0;
}

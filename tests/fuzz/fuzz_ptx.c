/* The input is a PTX module and, after a zero byte, its cubin. The pass either declines or adds to the module.
 */
#include "interposer/ptx/twins.h"
#include "tests/fuzz/refusals.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size), *written = NULL;
    size_t length = strlen(text), skipped = length + (length < size), written_size;
    FILE *out = open_memstream(&written, &written_size);
    bool has_twins = ptx_twins_write(
        out, text, (cubin){length < size ? (char *)bytes + skipped : NULL, size - skipped}, size % 2);
    fclose(out);
    if (has_twins ? written_size <= length : written_size != 0)
        abort();
    free(written);
    free(text);
    return 0;
}

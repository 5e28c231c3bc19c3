/* The input is a file of accepted findings. One that is read can be written, and then reads back as the same
 * text. */
#include "sweep/store/accepted_file.h"
#include "tests/fuzz/refusals.h"

#include <stdlib.h>
#include <string.h>

/* NULL where it is refused. */
static char *rewrite(const void *bytes, size_t size)
{
    accepted_list list = {0}, merged = {0};
    FILE *file = fmemopen((void *)bytes, size, "r");
    char *text = accepted_file_parse(&list, file, "input", &(problem){0}) ? accepted_file_text(&list) : NULL;
    if (text)
        accepted_merge(&merged, &list);
    fclose(file);
    accepted_free(&merged);
    accepted_free(&list);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *once = size > 0 ? rewrite(bytes, size) : NULL, *twice = once ? rewrite(once, strlen(once)) : NULL;
    if (!is_same_text(once, twice))
        abort();
    free(once);
    free(twice);
    return 0;
}

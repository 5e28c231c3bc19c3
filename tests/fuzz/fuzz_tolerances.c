/* The input is a tolerance file. One that is read can be written, and then reads back as the same text. */
#include "sweep/store/tolerance_file.h"
#include "tests/fuzz/refusals.h"

#include <stdlib.h>
#include <string.h>

/* NULL where it is refused. */
static char *rewrite(const void *bytes, size_t size)
{
    tolerance_list list = {0};
    FILE *file = fmemopen((void *)bytes, size, "r");
    char *text =
        tolerance_file_parse(&list, file, "input", &(problem){0}) ? tolerance_file_text(&list, NULL) : NULL;
    if (text)
        tolerance_list_find(&list, "stdout", "energy");
    fclose(file);
    tolerance_list_free(&list);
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

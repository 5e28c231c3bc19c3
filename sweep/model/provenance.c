#include "sweep/model/provenance.h"

#include <stdlib.h>

void provenance_free(provenance *origin)
{
    FOR_EACH(binary, origin->binaries) {
        free(binary->path);
        free(binary->build_id);
        free(binary->digest);
        string_list_free(&binary->compilers);
    }
    FOR_EACH(input, origin->inputs) {
        free(input->path);
        free(input->digest);
    }
    free(origin->binaries.items);
    free(origin->inputs.items);
    free(origin->replay_options);
    *origin = (provenance){0};
}

#include "sweep/model/blame.h"

#include <stdlib.h>

void blame_free(blame_result *blame)
{
    FOR_EACH(each, blame->culprits) {
        source_place_free(&each->site.place);
        free(each->evidence);
        free(each->remedy);
        free(each->example);
        race_list_free(&each->races);
        named_site_list_free(&each->partners);
    }
    free(blame->culprits.items);
    named_site_list_free(&blame->cleared);
    race_list_free(&blame->races);
    string_list_free(&blame->notes);
}

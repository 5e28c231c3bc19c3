#include "interposer/runtime/selection.h"

#include "interposer/runtime/record.h"
#include "interposer/runtime/sites.h"
#include "scheduler/philox.h"

#include <stdio.h>
#include <stdlib.h>

static riffle_selection *selection;

void riffle_selection_load(void)
{
    const char *path = getenv(RIFFLE_SELECTION_VARIABLE);
    if (!path)
        return;
    riffle_selection head;
    FILE *file = fopen(path, "rbe");
    if (!file || fread(&head, sizeof head, 1, file) != 1)
        riffle_record_stop(RIFFLE_CHUNK_UNTESTED, "riffle's runtime cannot read %s", path);
    selection = riffle_record_need(malloc(sizeof head + head.count * sizeof *head.sites));
    *selection = head;
    selection->count = (uint32_t)fread(selection->sites, sizeof *head.sites, head.count, file);
    fclose(file);
}

bool riffle_selection_is_active(void)
{
    return selection;
}

riffle_treatment riffle_selection_treatment(uint64_t site)
{
    if (!selection)
        return RIFFLE_AMPLIFY;
    bool is_listed = bsearch(&site, selection->sites, selection->count, sizeof site, riffle_compare_site_ids);
    return (riffle_treatment)(is_listed ? selection->listed : selection->others);
}

uint64_t riffle_selection_name(riffle_site_kind kind, const char *file, uint32_t line, const char *name)
{
    uint64_t id = riffle_mix(kind, line);
    for (const char *letter = file; *letter; letter++)
        id = riffle_mix(id, (uint8_t)*letter);
    for (const char *letter = name; *letter; letter++)
        id = riffle_mix(id, (uint8_t)*letter);
    return id;
}

riffle_treatment riffle_selection_meet(riffle_site_kind kind, const char *file, uint32_t line, const char *name)
{
    if (!selection)
        return RIFFLE_AMPLIFY;
    uint64_t id = riffle_selection_name(kind, file, line, name);
    if (riffle_sites_visit(id) == 0) {
        riffle_site site = {.id = id, .kind = kind, .line = line};
        snprintf(site.place.path, sizeof site.place.path, "%s", file);
        riffle_record_write(RIFFLE_CHUNK_SITE, 0, name, &site, sizeof site);
    }
    return riffle_selection_treatment(id);
}

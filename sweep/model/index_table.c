#include "sweep/model/index_table.h"

#include <stdlib.h>

enum { FIRST_ROOM = 16 };

static struct index_cell *cell_for(const index_table *table, uint64_t hash)
{
    size_t at = hash & (table->room - 1);
    while (table->cells[at].after && table->cells[at].hash != hash)
        at = (at + 1) & (table->room - 1);
    return &table->cells[at];
}

size_t index_table_find(const index_table *table, uint64_t hash)
{
    return table->room ? cell_for(table, hash)->after - 1 : INDEX_NONE;
}

bool index_table_has(const index_table *table, uint64_t hash)
{
    return index_table_find(table, hash) != INDEX_NONE;
}

void *map_find(const index_table *hashes, uint64_t hash, void *items, size_t item_size)
{
    size_t index = index_table_find(hashes, hash);
    return index == INDEX_NONE ? NULL : (char *)items + index * item_size;
}

static void grow(index_table *table)
{
    index_table old = *table;
    table->room = old.room ? 2 * old.room : FIRST_ROOM;
    table->cells = need(calloc(table->room, sizeof *table->cells));
    for (size_t i = 0; i < old.room; i++)
        if (old.cells[i].after)
            *cell_for(table, old.cells[i].hash) = old.cells[i];
    free(old.cells);
}

size_t index_table_add(index_table *table, uint64_t hash)
{
    if (2 * table->count >= table->room)
        grow(table);
    struct index_cell *cell = cell_for(table, hash);
    if (!cell->after)
        *cell = (struct index_cell){hash, ++table->count};
    return cell->after - 1;
}

void index_table_free(index_table *table)
{
    free(table->cells);
    *table = (index_table){0};
}

/* Numbers 64-bit hashes in the order in which they are first met. All zeros is the empty table. */
#ifndef RIFFLE_MODEL_INDEX_TABLE_H
#define RIFFLE_MODEL_INDEX_TABLE_H

#include "common/base/text.h"

#define INDEX_NONE SIZE_MAX

typedef struct {
    struct index_cell {
        uint64_t hash;
        size_t after; /* the index plus 1; or 0 in a free cell */
    } * cells;
    size_t count, room;
} index_table;

size_t index_table_find(const index_table *table, uint64_t hash);
bool index_table_has(const index_table *table, uint64_t hash);

/* Finds its index too, but a new hash gets the next one. */
size_t index_table_add(index_table *table, uint64_t hash);
void index_table_free(index_table *table);

/* A list whose items are found by their hashes. MAP_ADD leaves an item that is there already as it is, and
 * MAP_FIND gives NULL for none. */
#define MAP(type)           \
    struct {                \
        index_table hashes; \
        type *items;        \
        size_t count;       \
    }
#define MAP_ADD(map, hash, ...)                                  \
    do {                                                         \
        if (index_table_add(&(map).hashes, hash) == (map).count) \
            LIST_ADD(map, __VA_ARGS__);                          \
    } while (0)
#define MAP_FIND(map, hash) \
    ((__typeof__((map).items))map_find(&(map).hashes, hash, (map).items, sizeof *(map).items))
#define MAP_FREE(map) (index_table_free(&(map).hashes), free((map).items))
void *map_find(const index_table *hashes, uint64_t hash, void *items, size_t item_size);

#endif

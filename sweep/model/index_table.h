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

/* The same, but a new hash gets the next index. */
size_t index_table_add(index_table *table, uint64_t hash);
void index_table_free(index_table *table);

#endif

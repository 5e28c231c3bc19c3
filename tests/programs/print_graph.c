/* Prints the neighbours of each node, as the racy suite reads them. */
#include "bench/racy/graph.h"

#include <inttypes.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    graph loaded = graph_load(count > 1 ? arguments[1] : NULL);
    for (int32_t node = 0; node < loaded.nodes; node++) {
        for (int32_t arc = loaded.first[node]; arc < loaded.first[node + 1]; arc++)
            printf("%" PRId32 " ", loaded.heads[arc]);
        putchar('\n');
    }
    return 0;
}

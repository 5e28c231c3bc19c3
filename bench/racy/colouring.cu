/* In round r, each node that outranks its uncoloured neighbours takes colour r. A batch that is taken twice is
 * counted twice, and the rounds end early. */
#include "bench/racy/stealing.cuh"

static __device__ bool outranks(int32_t a, int32_t b)
{
    return a * 2654435761U > b * 2654435761U;
}

static __global__ void colour(int32_t *next, int32_t *coloured, const int32_t *colours, int32_t round, graph g,
                              work_queues queues)
{
    for_each_node(queues, g, [&](int32_t v) {
        bool is_chosen = colours[v] == 0;
        for (int32_t arc = g.first[v]; is_chosen && arc < g.first[v + 1]; arc++)
            is_chosen = colours[g.heads[arc]] != 0 || outranks(v, g.heads[arc]);
        if (is_chosen) {
            next[v] = round;
            atomicAdd(coloured, 1);
        }
    });
}

int main(int count, char **arguments)
{
    graph g = graph_on_device(count, arguments);
    work_queues queues = make_queues();
    int32_t *colours = device_zeros<int32_t>(g.nodes), *next = device_zeros<int32_t>(g.nodes),
            *coloured = device_zeros<int32_t>(1);
    for (int32_t round = 1, done = 0; done < g.nodes && round <= g.nodes; round++) {
        colour<<<BLOCKS, THREADS>>>(next, coloured, colours, round, g, refilled(queues));
        copy_on_device(colours, next, g.nodes);
        to_host(&done, coloured, 1);
    }
    print_checksum("colours", colours, g.nodes);
    print_checksum("batches", queues.batches, 1);
    return 0;
}

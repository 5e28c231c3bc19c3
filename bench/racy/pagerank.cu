/* PageRank in fixed point. A batch that is taken twice pushes its rank twice. */
#include "bench/racy/stealing.cuh"

#include <utility>

typedef unsigned long long fixed;

static __global__ void push(fixed *next, const fixed *received, graph g, work_queues queues)
{
    for_each_node(queues, g, [&](int32_t v) {
        fixed rank = (15ULL << 24) / 100 + received[v] * 85 / 100;
        for (int32_t arc = g.first[v]; arc < g.first[v + 1]; arc++)
            atomicAdd(&next[g.heads[arc]], rank / (g.first[v + 1] - g.first[v]));
    });
}

int main(int count, char **arguments)
{
    graph g = graph_on_device(count, arguments);
    work_queues queues = make_queues();
    fixed *received = device_zeros<fixed>(g.nodes), *next = device_zeros<fixed>(g.nodes);
    for (int32_t step = 0; step < 20; step++) {
        check(cudaMemset(next, 0, g.nodes * sizeof *next));
        push<<<BLOCKS, THREADS>>>(next, received, g, refilled(queues));
        std::swap(received, next);
    }
    print_checksum("ranks", received, g.nodes);
    print_checksum("batches", queues.batches, 1);
    return 0;
}

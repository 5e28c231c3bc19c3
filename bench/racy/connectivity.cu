/* Each node takes the highest label among its neighbours', until none changes. A batch that is taken twice does
 * no harm to the labels, so only the count of batches can show it. */
#include "bench/racy/stealing.cuh"

#include <utility>

static __global__ void spread(int32_t *next, int32_t *changes, const int32_t *labels, graph g,
                              work_queues queues)
{
    for_each_node(queues, g, [&](int32_t v) {
        int32_t highest = max(v, labels[v]);
        for (int32_t arc = g.first[v]; arc < g.first[v + 1]; arc++)
            highest = max(highest, labels[g.heads[arc]]);
        next[v] = highest;
        if (highest != labels[v])
            atomicOr(changes, 1);
    });
}

int main(int count, char **arguments)
{
    graph g = graph_on_device(count, arguments);
    work_queues queues = make_queues();
    int32_t *labels = device_zeros<int32_t>(g.nodes), *next = device_zeros<int32_t>(g.nodes),
            *changes = device_zeros<int32_t>(1);
    for (int32_t has_changed = 1, round = 0; has_changed && round <= g.nodes; round++) {
        check(cudaMemset(changes, 0, sizeof *changes));
        spread<<<BLOCKS, THREADS>>>(next, changes, labels, g, refilled(queues));
        std::swap(labels, next);
        to_host(&has_changed, changes, 1);
    }
    print_checksum("labels", labels, g.nodes);
    print_checksum("batches", queues.batches, 1);
    return 0;
}

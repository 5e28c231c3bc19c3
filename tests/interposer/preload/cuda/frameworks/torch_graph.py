"""Adds into a few bins with atomics, in a graph that PyTorch captures."""
import torch

torch.manual_seed(1)
terms, bins = torch.randn(1 << 16).cuda(), torch.randint(8, (1 << 16,)).cuda()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    sums = torch.zeros(8, device="cuda").index_add_(0, bins, terms * 2)  # rounds
    sums = sums + 1
for _ in range(3):
    graph.replay()
print(*(f"{each:.9g}" for each in sums.tolist()))

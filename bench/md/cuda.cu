/* One thread an atom, with private sums, so only the order of its neighbours can move them. */
#include "bench/common/device.cuh"
#include "bench/md/problem.h"

#include <riffle.h>

static __global__ void find_forces(float *forces, md_problem problem, riffle_acc acc)
{
    int32_t atom = RIFFLE_BLOCK_IDX.x * blockDim.x + RIFFLE_THREAD_IDX.x;
    if (atom < problem.atoms)
        sum_forces(forces, &problem, atom, acc);
}

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    md_problem problem = md_generate(&run);
    size_t values = 3 * (size_t)problem.atoms;
    problem.positions = on_device(problem.positions, values);
    problem.neighbours = on_device(problem.neighbours, NEIGHBOURS * problem.atoms);
    float *forces = device_zeros<float>(values);
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("forces", values);
        RIFFLE_LAUNCH_WITH(RIFFLE_ANY_BLOCK, find_forces, blocks_for(problem.atoms, 256), 256, 0, 0, forces,
                           problem, acc);
        RIFFLE_CHECK(acc, forces);
    }
    example_finish_plainly(&run, on_host(forces, values), values);
    return 0;
}

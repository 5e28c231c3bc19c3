/* Atoms run in parallel, each with private sums, so only the order of its neighbours can move them. */
#include "bench/md/problem.h"

#include <riffle.h>

int main(int count, char **arguments)
{
    example run = example_start(count, arguments);
    md_problem problem = md_generate(&run);
    size_t values = 3 * (size_t)problem.atoms;
    float *forces = allocate(values, sizeof *forces);
    RIFFLE_TRIALS {
        riffle_acc acc = RIFFLE_ACC("forces", values);
#pragma omp parallel for
        for (int32_t atom = 0; atom < problem.atoms; atom++)
            sum_forces(forces, &problem, atom, acc);
        RIFFLE_CHECK(acc, forces);
    }
    example_finish_plainly(&run, forces, values);
    return 0;
}

/* The PTX pass and the launch's arithmetic, with no toolkit and no GPU.
 *   rewrite [relocatable]                 PTX on standard input, to PTX with twins
 *   words POLICY KEY TRAITS GRID BLOCK    a twin's parameter, and then the ladder, which lies at address 4096
 */
#include "interposer/preload/cuda/words.h"
#include "interposer/ptx/twins.h"
#include "scheduler/ladder.h"

#include <stdlib.h>
#include <string.h>

static int write_words(char **arguments)
{
    riffle_twin_plan plan = {.policy = (riffle_policy)atoi(arguments[0]),
                             .key = strtoull(arguments[1], NULL, 10),
                             .traits = (uint32_t)atoi(arguments[2]),
                             .allowed = UINT32_MAX,
                             .resident_blocks = 100,
                             .ladder = 4096};
    for (int i = 0; i < 3; i++) {
        plan.shape.grid[i] = (uint32_t)atoi(arguments[3 + i]);
        plan.shape.block[i] = (uint32_t)atoi(arguments[6 + i]);
    }
    riffle_twin_words words;
    riffle_words_fill(&words, &plan);
    fwrite(&words, sizeof words, 1, stdout);
    riffle_ladder_reset(plan.policy, plan.key);
    fwrite((uint32_t[]){0, 0}, sizeof(uint32_t), 2, stdout);
    for (uint64_t size = 2; size <= RIFFLE_LADDER_TILE && size < 2 * (uint64_t)words.blocks; size *= 2)
        fwrite(riffle_ladder_order(0, size).table, sizeof(uint32_t), size, stdout);
    return 0;
}

int main(int count, char **arguments)
{
    static char text[1 << 20];
    if (strcmp(arguments[1], "words") == 0)
        return write_words(arguments + 2);
    return fread(text, 1, sizeof text - 1, stdin) > 0 &&
                   ptx_twins_write(stdout, text, (cubin){NULL, 0}, count > 2)
               ? 0
               : 1;
}

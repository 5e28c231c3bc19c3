/* The PTX pass and the launch's arithmetic, with no toolkit and no GPU.
 *   rewrite [relocatable]                 PTX on standard input, to PTX with twins
 *   words POLICY KEY TRAITS GRID BLOCK PARTS IN_GRAPH
 *                                         a twin's parameter, and then the tables, which lie at address 4096
 */
#include "interposer/preload/cuda/twins.h"
#include "interposer/ptx/twins.h"
#include "scheduler/tables.h"

#include <stdlib.h>
#include <string.h>

static int write_words(char **arguments)
{
    riffle_twin_plan plan = {.policy = (riffle_policy)atoi(arguments[0]),
                             .key = strtoull(arguments[1], NULL, 10),
                             .traits = (uint32_t)atoi(arguments[2]),
                             .allowed = (uint32_t)atoi(arguments[9]),
                             .runs_later = atoi(arguments[10]),
                             .resident_blocks = 100,
                             .tables = 4096};
    for (int i = 0; i < 3; i++) {
        plan.shape.grid[i] = (uint32_t)atoi(arguments[3 + i]);
        plan.shape.block[i] = (uint32_t)atoi(arguments[6 + i]);
    }
    riffle_tables_reset(plan.policy, plan.key);
    riffle_twin_parameter words;
    riffle_mapping_fill(&words.mapping, &plan);
    riffle_shortcut_fill(&words, &plan);
    fwrite(&words, sizeof words, 1, stdout);
    fwrite((uint32_t[]){0, 0}, sizeof(uint32_t), 2, stdout);
    for (uint64_t size = 2; size <= RIFFLE_LARGEST_TABLE && size < 2 * (uint64_t)words.mapping.blocks;
         size *= 2)
        fwrite(riffle_tables_order(0, size).table, sizeof(uint32_t), size, stdout);
    return 0;
}

int main(int count, char **arguments)
{
    static char text[1 << 20];
    if (strcmp(arguments[1], "words") == 0)
        return write_words(arguments + 2);
    return fread(text, 1, sizeof text - 1, stdin) > 0 &&
                   ptx_twins_write(stdout, text, (gpu_code){NULL, 0}, count > 2)
               ? 0
               : 1;
}

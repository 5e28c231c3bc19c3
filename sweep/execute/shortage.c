#include "sweep/execute/shortage.h"

#include "sweep/execute/capacity.h"

#include <inttypes.h>
#include <stdlib.h>

void shortage_excuse_kill(run *ended)
{
    if (ended->outcome != RUN_KILLED || ended->token.config == RIFFLE_CONFIG_REPEAT || ended->team <= 1 ||
        capacity_in_memory(ended->cost.peak_memory) > 1)
        return;
    free(ended->message);
    ended->outcome = RUN_UNTESTED;
    ended->message = format_text("riffle's team of %" PRIu32 " took more memory than there is, and was killed; "
                                 "choose smaller ones with --threads",
                                 ended->team);
}

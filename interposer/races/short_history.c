/* A thread's last 4 million accesses, which is the older detector's limit. */
#include "interposer/races/options.h"

DEFINE_OPTIONS(riffle_races_short_history, "history_size=7")

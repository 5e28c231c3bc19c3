/* A thread's last 8 million accesses. */
#include "interposer/races/options.h"

DEFINE_OPTIONS(riffle_races_long_history, "history_size=256")

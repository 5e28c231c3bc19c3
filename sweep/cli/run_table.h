/* `riffle report --csv`: measures each stored run alone, and writes its rows. */
#ifndef RIFFLE_CLI_RUN_TABLE_H
#define RIFFLE_CLI_RUN_TABLE_H

#include "sweep/model/summary.h"
#include "sweep/store/store.h"

#include <stdio.h>

/* Each run that has results gets a row for each of the summary's quantities. */
void run_table_write(FILE *out, sweep_store *store, const sweep_summary *summary);

#endif

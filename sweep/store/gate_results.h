/* What a gate and a colleague need beside the runs: gate.json, coverage.json and provenance.json. Failures are
 * kept in the store. */
#ifndef RIFFLE_STORE_GATE_RESULTS_H
#define RIFFLE_STORE_GATE_RESULTS_H

#include "sweep/model/coverage.h"
#include "sweep/model/gate.h"
#include "sweep/model/provenance.h"
#include "sweep/store/store.h"

/* NULL removes that of an earlier command. */
void store_save_gate(sweep_store *store, const gate_result *gate);
void store_save_coverage(sweep_store *store, const site_coverage *coverage);
void store_save_provenance(sweep_store *store, const provenance *origin);

/* Each starts as all zeros, and stays so where the sweep has none. */
bool store_load_gate(sweep_store *store, gate_result *gate);
bool store_load_coverage(sweep_store *store, site_coverage *coverage);
bool store_load_provenance(sweep_store *store, provenance *origin);

#endif

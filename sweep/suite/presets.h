/* The variables that a CTest preset gives every test. CTest lists them nowhere. */
#ifndef RIFFLE_SUITE_PRESETS_H
#define RIFFLE_SUITE_PRESETS_H

#include "sweep/suite/project.h"

/* As NAME=VALUE. It is empty, and nothing is run, unless the command names a preset. */
string_list presets_find_settings(const test_project *project, const sweep_options *options, sweep_store *store,
                                  problem *found);

#endif

/* Finds every site that changes the result, in a number of runs that grows with the logarithm of the sites. */
#ifndef RIFFLE_BLAME_SEARCH_H
#define RIFFLE_BLAME_SEARCH_H

#include "sweep/search/blame/experiment.h"

/* Sites that move the result when they alone are amplified, and of which none can be spared. */
typedef struct {
    bit_set sites;
    riffle_token token;
    outcome shown;
    bool is_tied;      /* they break unless they share one team size, so some may be innocent */
    bool is_suspect;   /* the result moves even when they are held, and only they could be why */
    bit_set exact;     /* as in the experiment that showed it */
    double confidence; /* 0 where it has yet to be measured */
} culprit_group;

typedef struct {
    LIST(culprit_group) groups;
    bit_set culprits, cleared;
    bit_set exact;          /* the kernels that are held with exact float atomics */
    bit_set unsteady;       /* those that leave other memory from the same, even when held */
    outcome noise;          /* the farthest run with every site held */
    uint32_t confirmations; /* runs that kept the result, with culprits held and the rest amplified */
    bool is_confirmed;      /* and none moved it that could not be explained */
    string_list notes;
} search_result;

typedef struct {
    bool configs[RIFFLE_CONFIG_COUNT];
    outcome swept[RIFFLE_CONFIG_COUNT]; /* the farthest that the sweep went */
    uint32_t runs, jobs;
    double deadline;
} search_plan;

search_result search(const search_plan *plan, const observations *observed);

/* Whether this configuration varies anything at such a site. */
bool search_applies(riffle_config config, const riffle_site *site);

/* Whether the result went farther than it does with every site held. */
bool search_has_moved(const search_result *found, outcome result);

/* Whether a run of mixed team sizes went farther than whole runs do, so that it is no finding. */
bool search_is_broken(const search_plan *plan, riffle_token token, outcome result);

#endif

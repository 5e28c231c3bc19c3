/* Finds every site that changes the result, in a number of runs that grows with the logarithm of the sites. */
#ifndef RIFFLE_BLAME_SEARCH_H
#define RIFFLE_BLAME_SEARCH_H

#include "sweep/search/blame/blame.h"
#include "sweep/search/blame/experiment.h"

/* Where runs of one schedule differ, a set is cleared only after this many runs. */
enum { NOISY_ATTEMPTS = 4, NOISE_SAMPLES = 8 };

/* Sites that move the result when they alone are amplified, and of which none can be spared. */
typedef struct {
    bit_set sites;
    riffle_token token;
    outcome shown;
    bool is_tied;       /* they break unless they share one team size, so some may be innocent */
    bit_set exact;      /* as in the experiment that showed it */
    double confidence;  /* 0 where it has yet to be measured */
    bool is_by_repeats; /* a kernel that varied on restored memory, so `shown` is only the noise of all */
} culprit_group;

/* All zeros where the evidence leaves it open. */
typedef struct {
    cause cause;
    const char *evidence, *remedy;
} judgement;

typedef struct {
    /* Given: */
    experiment_series *series;
    bool configs[RIFFLE_CONFIG_COUNT];  /* those to search in */
    outcome swept[RIFFLE_CONFIG_COUNT]; /* the farthest that the sweep went */
    uint32_t runs;                      /* tokens to try in each */
    culprit_listener *listener;         /* may be NULL */

    riffle_token token; /* the one in hand */
    bit_set tied;
    bit_set counting_calls;          /* that must be told the true size of the teams: see team_queries.c */
    bit_set resting;                 /* held, though not known to be culprits */
    const bit_set *among;            /* unless it is NULL, a bisection chooses from these alone */
    inspection_entries held_digests; /* for suspects.c, with the team that the program was told */
    uint32_t held_team;
    struct {
        bit_set sites;
        size_t launches, queries;
    } told; /* to the listener */

    /* Found: */
    LIST(culprit_group) groups;
    bit_set culprits, cleared;
    bit_set exact;                 /* the kernels that are held with exact float atomics */
    repeat_list repeats;           /* of launches, on restored memory */
    LIST(culprit) launch_culprits; /* which are in no group: see launches.h */
    LIST(culprit) query_culprits;  /* nor are these: see team_queries.c */
    outcome noise;                 /* the farthest run with every site held */
    uint32_t confirmations;        /* runs that kept the result, with culprits held and the rest amplified */
    bool is_confirmed;             /* and none moved it that could not be explained */
    bool has_cleared_environment;  /* those runs varied it too */
    string_list notes;
} searching;

/* These two fill in what is found, from what is given. The first explains what the sweep has seen move. The
 * second goes through all the tokens, which confirms those culprits or finds more. */
void search_begin(searching *state);
void search_finish(searching *state);
void search_free(searching *state);

/* Whether this configuration varies anything at such a site. */
bool search_applies(riffle_config config, const riffle_site *site);

/* Whether the result went farther than it does with every site held. */
bool search_has_moved(const searching *state, outcome result);

bool outcome_has_same_result(outcome a, outcome b);

/* Whether a run of mixed team sizes went farther than whole runs do, so that it is no finding. */
bool search_is_broken(const searching *state, riffle_token token, outcome result);

/* Adds as few of the sites still in question as make `holds` true: each is the last of the shortest prefix that
 * does. False, with nothing added, where all of them together do not. */
bool bisect_grow(searching *state, bit_set *chosen, bool (*holds)(searching *, const bit_set *));

/* The same, but it first tries the sites after which memory differs, each alone. */
bool bisect_grow_from_suspects(searching *state, bit_set *chosen, bool (*holds)(searching *, const bit_set *));

/* Those of the candidates that first leave other memory under the token in hand, the earliest first. Returns
 * how many, which is 0 where a bisection is as quick. */
enum { MOST_SUSPECTS = 2 };
size_t suspects_find(size_t suspects[MOST_SUSPECTS], searching *state, const bit_set *candidates);

/* Tells the listener of one culprit, or of all that are new. After a problem, the last forgets the others. */
void news_tell(const searching *state, const culprit *found);
void news_catch_up(searching *state);
void news_drop_untold(searching *state);

/* Takes the group's sites, and copies its other set. */
void bisect_accuse(searching *state, culprit_group group);

/* Before the search: accuses the kernels whose float atomics make the noise, leaves them exact for the rest of
 * the search, and measures what noise is left. After it: explains that. */
void noise_measure(searching *state);
void noise_explain(searching *state);

outcome noise_run_held(const searching *state, uint32_t attempt);

/* As search_has_moved, but where the noise has had few samples, it takes more before it says yes. */
bool noise_is_exceeded(searching *state, outcome result);

/* Accuses the calls, such as omp_get_max_threads, whose answer moves the result in teams of one size. */
void team_queries_accuse(searching *state);

/* Whether only the last digits of floating-point values have moved. */
bool cause_is_slight(outcome moved);

/* For a kernel with these traits, by what it does with the order in which its atomics arrive. */
judgement cause_by_arrival(uint32_t traits, outcome moved);

/* Fills in all but the culprit's site and its partners, for one site of the group. */
void cause_find(culprit *into, const searching *state, const culprit_group *group, size_t site);

#endif

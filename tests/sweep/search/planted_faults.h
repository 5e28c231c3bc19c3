/* A model of a program with planted faults: what it computes under a token and a selection of sites. */
#ifndef TESTS_SEARCH_PLANTED_FAULTS_H
#define TESTS_SEARCH_PLANTED_FAULTS_H

#include "interposer/abi/record_format.h"
#include "scheduler/token.h"

#define SITE(number) (UINT64_C(1) << (number))

enum { MOST_SITES = 64, MOST_FAULTS = 4, FIRST_SITE_ID = 1000, NEEDED_SCALE = 7 };

typedef enum { ROUNDS, DECIDES, RACES, CRASHES, STORES_LATE, MISPLACES } fault_kind;

typedef struct {
    uint64_t sites; /* it shows only where all of these are amplified */
    riffle_config config;
    fault_kind kind;
    uint32_t one_in; /* of the seeds show it; 0 for all */
    uint32_t traits; /* of its sites */
} planted_fault;

/* Each set of sites has one bit a site. */
typedef struct {
    uint32_t site_count;
    planted_fault faults[MOST_FAULTS];
    uint64_t tied;   /* it crashes unless these have one team size */
    bool is_watched; /* by the race detector */

    bool is_on_gpu;         /* and then the sites are kernels */
    uint64_t float_atomics; /* these round anew in each run, until they are made exact */
    uint64_t idle_atomics;  /* these have float atomics whose order never matters */
    uint64_t unsteady;      /* these race even when they are held */
    uint64_t only_odd_run;  /* unless it is 0, the float atomics round alike in all runs but this one */
    bool lacks_twins, is_in_python;
    bool has_host_noise;
} faulty_program;

typedef struct {
    double value;
    bool crashes;
    uint64_t racing; /* the sites where a race was witnessed */
    bool wants_exact, is_exact;
} program_behaviour;

static inline bool lists_site(const uint64_t *ids, uint32_t count, uint32_t site)
{
    for (uint32_t i = 0; i < count; i++)
        if (ids[i] == FIRST_SITE_ID + site)
            return true;
    return false;
}

static inline riffle_site faulty_site(const faulty_program *program, uint32_t site)
{
    riffle_site facts = {FIRST_SITE_ID + site, program->is_on_gpu ? RIFFLE_SITE_KERNEL : RIFFLE_SITE_REGION,
                         .place = {"absent", site}};
    if ((program->float_atomics | program->idle_atomics) & SITE(site))
        facts.traits |= RIFFLE_SITE_FLOAT_ATOMICS;
    for (const planted_fault *fault = program->faults; fault < program->faults + MOST_FAULTS; fault++)
        facts.traits |= fault->sites & SITE(site) ? fault->traits : 0;
    return facts;
}

/* From a half to one. */
static inline double drawn_size(uint64_t seed, uint64_t stream)
{
    return 0.5 + (double)(riffle_mix(seed, stream) % 512) / 1024;
}

/* `selection` may be NULL. `chance` is another number in each run. */
static inline program_behaviour faulty_behaviour(const faulty_program *program, riffle_token token,
                                                 const riffle_selection *selection, uint64_t chance)
{
    uint64_t amplified = 0, rounded = 0, exact = 0;
    for (uint32_t site = 0; site < program->site_count; site++) {
        uint32_t treatment = RIFFLE_AMPLIFY;
        if (selection)
            treatment =
                lists_site(selection->sites, selection->count, site) ? selection->listed : selection->others;
        amplified |= treatment == RIFFLE_AMPLIFY && token.config > RIFFLE_CONFIG_REPEAT ? SITE(site) : 0;
        rounded |= treatment >= RIFFLE_ROUND_UP ? SITE(site) : 0;
        if (selection && lists_site(selection->sites + selection->count, selection->exact_count, site))
            exact |= SITE(site);
    }
    program_behaviour done = {.value = 1, .wants_exact = exact != 0};
    if (exact) {
        const riffle_scales *scales =
            (const void *)(selection->sites + selection->count + selection->exact_count);
        done.is_exact = scales->tops[0][0] >= NEEDED_SCALE;
    }
    uint64_t varied_tied = token.team != RIFFLE_BASELINE_TEAM ? amplified & program->tied : 0;
    done.crashes = varied_tied && varied_tied != program->tied;

    for (const planted_fault *fault = program->faults; fault < program->faults + MOST_FAULTS && fault->sites;
         fault++) {
        bool shows = token.config == fault->config && (amplified & fault->sites) == fault->sites &&
                     (!fault->one_in || riffle_mix(token.seed, 0) % fault->one_in == 0);
        if (fault->kind == STORES_LATE && selection && selection->keeps_stores_in_place)
            continue;
        if (shows || (fault->kind == ROUNDS && rounded & fault->sites))
            done.value += (fault->kind == ROUNDS      ? 1e-12
                           : fault->kind == MISPLACES ? 1
                                                      : 1e-3) *
                          drawn_size(token.seed, fault->sites);
        done.crashes |= shows && fault->kind == CRASHES;
        done.racing |= shows && fault->kind == RACES && program->is_watched ? fault->sites : 0;
    }

    if (program->float_atomics & ~(done.is_exact ? exact : 0))
        done.value += 1e-12 * drawn_size(program->only_odd_run ? chance == program->only_odd_run : chance, 1);
    if (program->unsteady || program->has_host_noise)
        done.value += 1e-6 * drawn_size(chance, 2);
    return done;
}

#endif

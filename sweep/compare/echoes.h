/* A run may print its own team size, number of ranks, process ids or a multiple of its multiprocessors, alone
 * or within a word. That is an "echo".
 */
#ifndef RIFFLE_COMPARE_ECHOES_H
#define RIFFLE_COMPARE_ECHOES_H

#include "sweep/formats/text.h"
#include "sweep/model/bit_set.h"
#include "sweep/model/run.h"

typedef enum { ECHO_OF_TEAM, ECHO_OF_RANKS, ECHO_OF_PROCESS, ECHO_OF_GPU, ECHO_KINDS } echo_kind;

/* A bit for each kind of which the number is the run's own. */
uint32_t echo_kinds_of(const run *of, uint64_t number);

/* Whether just one of the runs is a plain one, whose team that number could be. */
bool echo_may_be_unknown_team(const run *a, const run *b, uint64_t number);

/* A bit for each run of digits at which the two tokens differ, and each has a process id of its own run. One
 * run alone shows nothing, since any number may equal an id by chance. */
uint64_t echo_find_process_ids(const run *own, text_token a, const run *other, text_token b);

/* Whether two tokens differ in nothing but the echoes of their runs. */
bool echo_explains(const run *own, text_token a, const run *other, text_token b);

/* What the runs of a sweep show of the reference's tokens, by their index. A token is an echo only if it is one
 * in every run. All zeros is no evidence. */
typedef struct {
    struct {
        bit_set seen, refuted;
        bool refutes_all;
    } kinds[ECHO_KINDS];
    bit_set in_words; /* those seen that are no numbers */
} echo_evidence;

void echo_evidence_add(echo_evidence *known, uint64_t index, const run *own, text_token a, const run *other,
                       text_token b);

/* For a run that has the reference's own tokens from `first` up to `end`, which is UINT64_MAX for the whole
 * text. */
void echo_evidence_add_copy(echo_evidence *known, const run *own, const run *other, uint64_t first,
                            uint64_t end);

/* As echo_explains, but only by kinds that no run has refuted. */
bool echo_evidence_explains(const echo_evidence *known, uint64_t index, const run *own, text_token a,
                            const run *other, text_token b);

uint64_t echo_evidence_count(const echo_evidence *known, bool with_words);
void echo_evidence_free(echo_evidence *known);

#endif

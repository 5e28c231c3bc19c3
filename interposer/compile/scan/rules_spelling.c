/* unknown-pragma. The words are those of OpenMP 6.0. */
#include "interposer/compile/scan/stages.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_WORD = 32 };

static const char clauses[] =
    "private firstprivate lastprivate shared default reduction schedule collapse nowait num_threads if copyin "
    "copyprivate proc_bind linear aligned safelen simdlen depend untied mergeable final priority grainsize "
    "num_tasks nogroup read write update capture compare seq_cst acq_rel acquire release relaxed hint threads "
    "map device data enter exit to from num_teams thread_limit dist_schedule in_reduction task_reduction "
    "order bind filter point initializer uniform inbranch notinbranch inclusive exclusive doacross weak fail "
    "full partial sizes detach affinity defaultmap link";

/* Edits that turn one into the other, with a swap of neighbours as one, and whatever their case. */
static uint32_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint32_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    if (a_length > LONGEST_WORD || b_length > LONGEST_WORD)
        return LONGEST_WORD;
    for (uint32_t i = 0; i <= a_length; i++) {
        for (uint32_t k = 0; k <= b_length; k++) {
            uint32_t best =
                i == 0 || k == 0 ? i + k : cost[i - 1][k - 1] + (tolower((uint8_t)a[i - 1]) != b[k - 1]);
            if (i > 0 && k > 0)
                best = MIN(best, MIN(cost[i - 1][k], cost[i][k - 1]) + 1);
            bool is_swap = i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1];
            cost[i][k] = is_swap ? MIN(best, cost[i - 2][k - 2] + 1) : best;
        }
    }
    return cost[a_length][b_length];
}

/* The listed word that it is likeliest to be a slip for, or NULL. The caller frees it. */
static char *nearest(const char *word, const char *list)
{
    uint32_t least = strlen(word) > 5 ? 3 : 2;
    const char *best = NULL;
    for (const char *each = list; *(each += strspn(each, " ")); each += strcspn(each, " ")) {
        uint32_t edits = distance(word, strlen(word), each, strcspn(each, " "));
        if (edits < least)
            least = edits, best = each;
    }
    return best ? format_text("%.*s", (int32_t)strcspn(best, " "), best) : NULL;
}

static void check_word(scan_results *into, const pragma *directive, size_t index)
{
    const char *word = directive->words.items[index];
    if (!isalpha((uint8_t)*word) || word_is_in(word, pragma_openmp_directives) ||
        (index > 1 && word_is_in(word, clauses)))
        return;
    SCOPED char *meant = nearest(word, pragma_openmp_directives);
    meant = meant || index == 1 ? meant : nearest(word, clauses);
    /* A word in capitals may be a macro, and a clause that is like no other may be a vendor's. */
    if (meant && (islower((uint8_t)word[*word != '\0' && word[1] != '\0']) || index == 1))
        results_add_finding(into, directive->at, RULE_UNKNOWN_PRAGMA, "OpenMP has no `%s`; did you mean `%s`?",
                            word, meant);
    else if (index == 1 && islower((uint8_t)*word))
        results_add_finding(into, directive->at, RULE_UNKNOWN_PRAGMA, "OpenMP has no directive `%s`", word);
}

static void check_pragma(scan_results *into, const pragma *directive)
{
    char *const *words = directive->words.items;
    size_t count = directive->words.count;
    if (strcmp(words[0], "omp") == 0) {
        bool has_own_grammar =
            count > 1 && word_is_in(words[1], "declare begin end requires assume assumes metadirective");
        for (size_t i = 1; i < (has_own_grammar ? 2 : count); i++)
            if (pragma_find(directive, words[i], i) == i)
                check_word(into, directive, i);
    } else if (!isascii((uint8_t)*words[0]) && pragma_has(directive, "omp")) {
        results_add_finding(into, directive->at, RULE_UNKNOWN_PRAGMA,
                            "gcc ignores this directive: a character before `omp` is no plain space");
    } else if (count > 1 && word_is_in(words[1], pragma_openmp_directives) && strcmp(words[0], "ompx") != 0 &&
               (distance(words[0], strlen(words[0]), "omp", strlen("omp")) < 2 ||
                strcasecmp(words[0], "openmp") == 0)) {
        results_add_finding(into, directive->at, RULE_UNKNOWN_PRAGMA,
                            "`#pragma %s` is ignored; did you mean `#pragma omp`?", words[0]);
    } else if (word_is_in(words[0], "parallel for critical atomic barrier single sections master") &&
               !pragma_has(directive, "always")) {
        results_add_finding(into, directive->at, RULE_UNKNOWN_PRAGMA,
                            "`#pragma %s` is ignored; did you mean `#pragma omp %s`?", words[0], words[0]);
    }
}

void rules_check_spelling(scan_results *into, const source_file *file)
{
    FOR_EACH(each, file->pragmas)
        if (each->words.count > 0)
            check_pragma(into, each);
}

#include "interposer/preload/base/kept_terms.h"

#include "interposer/preload/base/record.h"
#include "interposer/preload/base/run.h"

#include <pthread.h>

struct riffle_kept_terms {
    uint64_t check, slot, count;
    bool is_likely_wanted, stands_in;
    double *terms;
    pthread_mutex_t adding;
};

static const char *wish;

void riffle_kept_terms_start(void)
{
    wish = getenv(RIFFLE_KEEP_VARIABLE);
}

bool riffle_kept_terms_are_wanted(void)
{
    return wish;
}

riffle_kept_terms *riffle_kept_terms_begin(const char *name)
{
    static riffle_run_counter begun;
    if (!wish)
        return NULL;
    char *rest;
    uint64_t check = strtoull(wish, &rest, 10), slot = strtoull(rest, &rest, 10);
    bool stands_in = strtoull(rest, &rest, 10);
    if (!*rest || strcmp(rest + 1, name) != 0)
        return NULL;
    riffle_kept_terms *kept = riffle_record_need(malloc(sizeof *kept));
    *kept = (riffle_kept_terms){
        check, slot, 0, riffle_run_count(&begun) == check, stands_in, NULL, PTHREAD_MUTEX_INITIALIZER};
    return kept;
}

/* Room on the GPU is dear, so it goes by the order in which the sums of this name begin. */
riffle_gpu_kept riffle_kept_terms_of_kernels(const riffle_kept_terms *kept)
{
    if (!kept || !kept->is_likely_wanted)
        return (riffle_gpu_kept){0};
    return (riffle_gpu_kept){.slot = kept->slot, .room = RIFFLE_MOST_KEPT_TERMS, .stands_in = kept->stands_in};
}

void riffle_kept_terms_add(riffle_kept_terms *kept, uint64_t slot, uint64_t bits, bool is_float)
{
    if (slot != kept->slot)
        return;
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } term = {bits};
    pthread_mutex_lock(&kept->adding);
    uint64_t count = kept->count;
    if (count < RIFFLE_MOST_KEPT_TERMS) {
        if ((count & (count - 1)) == 0)
            kept->terms = riffle_record_need(reallocarray(kept->terms, 2 * count + 1, sizeof(double)));
        kept->terms[kept->count++] = is_float ? term.narrow : term.wide;
    }
    pthread_mutex_unlock(&kept->adding);
}

void riffle_kept_terms_end(riffle_kept_terms *kept)
{
    static riffle_run_counter checked;
    if (!kept)
        return;
    if (riffle_run_count(&checked) == kept->check)
        riffle_record_write(RIFFLE_CHUNK_RESULT, RIFFLE_TYPE_FLOAT + sizeof(double), RIFFLE_KEPT_TERMS_NAME,
                            kept->terms, kept->count * sizeof(double));
    free(kept->terms);
    free(kept);
}

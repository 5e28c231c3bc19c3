/* Reads a call's words by its signature. */
#include "interposer/preload/mpi/backend/backend.h"

/* x86-64 keeps the low bytes first, and the high ones of a narrow argument mean nothing. */
#define READ(into) memcpy(&(into), word, sizeof(__typeof__(into)))

static item_count count_in(const riffle_mpi_row *row, uintptr_t word)
{
    return row->has_large_counts ? (item_count)word : (int)word;
}

static void read_argument(mpi_call *call, char letter, const uintptr_t *word)
{
    /* clang-format off */
    switch (letter) {
    case 'f': READ(call->from.address); break;
    case 'n': call->from.count = count_in(call->row, *word); break;
    case 't': READ(call->from.type); break;
    case 'o': READ(call->to.address); break;
    case 'N': call->to.count = count_in(call->row, *word); break;
    case 'T': READ(call->to.type); break;
    case 'd': READ(call->destination); break;
    case 'g': READ(call->sent_tag); break;
    case 's': READ(call->source); break;
    case 'G': READ(call->tag); break;
    case 'R': READ(call->root); break;
    case 'a': READ(call->target); break;
    case 'y': READ(call->target_type); break;
    case 'p': READ(call->op); break;
    case 'c': READ(call->comm); break;
    case 'w': READ(call->window); break;
    case 'q': READ(call->requests); break;
    case 'S': READ(call->statuses); break;
    default: break;
    }
    /* clang-format on */
}

void call_read(mpi_call *call, const riffle_mpi_row *row, const uintptr_t *words)
{
    *call = (mpi_call){.row = row,
                       .from.type = MPI_DATATYPE_NULL,
                       .to.type = MPI_DATATYPE_NULL,
                       .destination = MPI_UNDEFINED,
                       .target_type = MPI_DATATYPE_NULL,
                       .op = MPI_OP_NULL,
                       .comm = MPI_COMM_NULL,
                       .window = MPI_WIN_NULL};
    memcpy(call->words, words, sizeof call->words);
    for (size_t i = 0; row->signature[i]; i++)
        read_argument(call, row->signature[i], &words[i]);
    if (call->statuses == MPI_STATUS_IGNORE)
        call->statuses = NULL;
    if (call->statuses == MPI_STATUSES_IGNORE)
        call->statuses = NULL;
}

bool call_has(const mpi_call *call, char letter)
{
    return strchr(call->row->signature, letter);
}

uintptr_t call_word(const mpi_call *call, char letter)
{
    const char *found = strchr(call->row->signature, letter);
    return found ? call->words[found - call->row->signature] : 0;
}

void *call_pointer(const mpi_call *call, char letter)
{
    void *pointer;
    memcpy(&pointer, &(uintptr_t){call_word(call, letter)}, sizeof pointer);
    return pointer;
}

void call_replace(mpi_call *call, char letter, const void *pointer)
{
    call->words[strcspn(call->row->signature, (char[]){letter, 0})] = (uintptr_t)pointer;
}
